"""Whatever happens to a world, its live graphs answer as freshly built ones do."""

import contextlib

import numpy as np
import pytest
import shapely
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from footfall.game import FootfallError, Level, Simulation
from tests import oracles
from tests.stage import square

seeds = st.integers(0, 2**32)
SIZE = (30, 20)


class ChangingWorld(RuleBasedStateMachine):
    @initialize(seed=seeds, graph=st.sampled_from(["auto", "auto", "grid", "waypoints"]))
    def build(self, seed, graph):
        self.rng, self.graph = np.random.default_rng(seed), graph
        level = oracles.random_level(self.rng, 22, SIZE)
        for name in "abc":
            level.add_door(name, self.random_shape(), open=name != "a")
        for point in oracles.free_points(self.rng, level, 120, 0.1):
            level.add_waypoint(point)
        self.sim = Simulation(level, seed=seed, graph=graph, cell=0.25, search_budget=200)
        self.walls, self.crates = list(level.walls), []

    def random_point(self):
        return self.rng.uniform((0, 0), SIZE)

    def random_shape(self):
        x, y = self.random_point()
        return oracles.turned(shapely.box(x - 4, y - 0.2, x + 4, y + 0.2), self.rng.uniform(0, 180))

    def pick(self, things):
        return things[self.rng.integers(len(things))]

    @rule()
    def spawn(self):
        self.sim.spawn_many(self.sim.random_points(3)).go_to(self.sim.random_points(3))

    @precondition(lambda self: self.sim.agents)
    @rule(partial=st.booleans())
    def send(self, partial):
        self.pick(self.sim.agents).go_to(self.random_point(), partial=partial)

    @precondition(lambda self: self.sim.agents)
    @rule()
    def remove_agent(self):
        self.sim.remove(self.pick(self.sim.agents))

    @rule(name=st.sampled_from("abc"))
    def toggle_door(self, name):
        self.sim.door(name).toggle()

    @rule()
    def add_wall(self):
        self.walls.append(self.sim.add_wall(self.random_shape()))

    @rule(newest=st.booleans())
    def remove_wall(self, newest):
        self.sim.remove(self.walls.pop(-1 if newest else 0))

    @rule()
    def add_crate(self):
        with contextlib.suppress(FootfallError):
            self.crates.append(self.sim.add_obstacle(square(*self.random_point(), 0.8)))

    @precondition(lambda self: self.crates)
    @rule()
    def remove_crate(self):
        self.sim.remove(self.crates.pop())

    @invariant()
    def live_graphs_match_fresh_ones(self):
        self.sim.step(10)
        fresh, solid = Level(*SIZE), [wall.shape for wall in self.walls]
        for shape in solid:
            fresh.add_wall(shape)
        for name, door in self.sim.level.doors.items():
            fresh.add_door(name, door.shape, open=self.sim.door(name).is_open)
            solid += [] if self.sim.door(name).is_open else [door.shape]
        for point in self.sim.level.waypoints:
            fresh.add_waypoint(point)
        twin = Simulation(fresh, graph=self.graph, cell=0.25)
        for crate in self.crates:
            twin.add_obstacle(crate.shape.buffer(-1e-9, join_style="mitre"))
        starts, goals = twin.random_points(50, radius=0.5).reshape(2, 25, 2)
        # Detours are found as a search meets crates, so they depend a little on the nodes' order.
        slack = 0.03 if self.crates else 1e-3
        for radius in (0.3, 0.5):
            live = self.sim.pathfinder(radius).find_many(starts, goals, smooth=False)
            built = twin.pathfinder(radius).find_many(starts, goals, smooth=False)
            assert [path.cost for path in live] == pytest.approx(
                [path.cost for path in built], rel=slack
            )
        for agent in self.sim.agents:
            assert shapely.distance(solid, shapely.Point(agent.position)).min() > 0.299


TestChangingWorld = ChangingWorld.TestCase
TestChangingWorld.settings = settings(max_examples=25, stateful_step_count=20)
