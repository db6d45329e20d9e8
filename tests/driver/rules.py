"""What must always hold, but for the rule about walls, which is in `ground.py`."""

import math

import esper
import numpy as np

from footfall.components import Body, Crate, Doorway, Intent, Position, Vision
from footfall.game import FootfallError, MoveStatus, PathStatus
from tests.driver.world import ESSENTIALS, FIELDS, KINDS, KeenVision, Stamina

STATUSES = {status.value for status in MoveStatus}


class BrokenRuleError(AssertionError):
    """`rule` is the same for faults of one kind, and `detail` tells this one."""

    def __init__(self, rule, detail=""):
        super().__init__(f"{rule}: {detail}" if detail else rule)
        self.rule = rule


def require(holds, rule, *details):
    if not holds:
        raise BrokenRuleError(rule, ", ".join(map(str, details)))


def check_result(name, result):
    if name == "finite":
        require(np.isfinite(result).all(), "a result is not finite", result)
    elif name == "move" and result is not None:
        check_move(result)
    elif name == "path":
        check_path(result)
    elif name in ("hit", "hits") and result is not None:
        check_hits(result)
    elif name in ("moves", "paths"):
        for each in result:
            check_result(name[:-1], each)


def check_move(move):
    require(move.status in STATUSES, "a move has no named status", move.status)
    require(move.done == (move.status not in ("waiting", "moving")), "done and status differ", move)


def check_hits(hits):
    is_unit = np.isclose(np.linalg.norm(hits.normal, axis=-1), np.isfinite(hits.distance))
    is_sound = is_unit & np.isfinite(hits.position).all(axis=-1) & (hits.distance >= 0)
    require(is_sound.all(), "a hit is not sound", hits)


def check_path(path):
    if PathStatus(path.status) != "unreachable":
        numbers = [path.length, path.cost, *path.points.ravel()]
        require(len(path.points) and np.isfinite(numbers).all(), "a path is not finite", path)


def check_state(world):
    """Nothing is NaN or infinite, and every move has a named status."""
    everyone = world.sim.group()
    for name in ("positions", "velocities", "facings", "radii", "speeds", "distances_walked"):
        values = getattr(everyone, name)
        require(np.isfinite(values).all(), f"{name} are not finite", values)
    require(set(everyone.statuses) <= {*STATUSES, "idle"}, "a move has no named status")
    for kind in (Intent, Crate):
        with world.sim.columns(kind) as (columns,):
            require(np.isfinite([columns.x, columns.y]).all(), f"{kind.__name__} is not finite")
    if world.agents:
        check_result("finite", world.dice.choice(world.agents).route)
    if world.kept["move"]:
        check_move(world.dice.choice(world.kept["move"]))


def check_agreement(world):
    """Handles, groups, columns and esper agree on who exists, and on who has some random kind."""
    sim, kind = world.sim, world.dice.choice(KINDS)
    with sim.active():
        agents = sorted(entity for entity, _ in esper.get_components(Position, Body))
        owners = dict(esper.get_component(kind))
        if kind is Vision:  # esper goes by the exact class, but Footfall lets a subclass stand in
            owners |= esper.get_component(KeenVision)
        crates = {entity for entity, _ in esper.get_component(Crate)}
        doors = dict(esper.get_component(Doorway))

    def same(what, found, wanted):
        require(list(found) == list(wanted), f"esper and {what} differ", kind, found, wanted)

    same("sim.agents", [agent.entity for agent in sim.agents], agents)
    same("sim.group", sim.group(kind).entities, [each for each in agents if each in owners])
    lacking = [each for each in agents if each not in owners]
    same("sim.group", sim.group(without=[kind]).entities, lacking)
    require(kind not in ESSENTIALS or not lacking, "an agent lacks an essential", kind, lacking)
    with sim.columns(kind) as (columns,):
        same("sim.columns", columns.entities, sorted(owners))
        for field in FIELDS.get(kind, ()):
            values = [getattr(owners[entity], field) for entity in sorted(owners)]
            same("a column's values", getattr(columns, field), values)
            require(kind is not Stamina or not np.isnan(values).any(), "a user's field is NaN")
    for agent in sim.agents:
        require(
            _component(agent, kind) == owners.get(agent.entity), "esper and a handle differ", kind
        )
    for agent in world.kept["agent"]:
        require(not agent.alive or agent.entity in agents, "a handle outlives its agent", agent)
    for group in world.kept["group"]:
        require(set(group.entities) <= set(agents), "a group has dead members", group.entities)
    for entity in crates:
        require(sim.obstacle(entity).entity == entity, "a Crate is not a crate", entity)
    for crate in world.kept["crate"]:
        require(_is_crate(sim, crate.entity) == (crate.entity in crates), "a crate has no Crate")
    for door in world.kept["door"]:
        require(door.entity not in agents, "a door is an agent", doors.get(door.entity))


def may_be_at_capacity(world, observer=None):
    """Whom an agent tracks is private, so any `Vision` smaller than the run's cast may be full."""
    note_capacities(world)
    entities = [observer.entity] if observer else world.least_capacity
    return any(world.least_capacity.get(each, math.inf) <= world.entities_made for each in entities)


def note_capacities(world):
    """One that was full at its last look counts as full until the next."""
    world.count_agents()
    with world.sim.columns(Vision) as (vision,):
        for entity, capacity in zip(vision.entities, vision.capacity, strict=True):
            world.least_capacity[entity] = min(capacity, world.least_capacity.get(entity, capacity))


def _component(agent, kind):
    try:
        return agent.component(kind)
    except FootfallError:
        return None


def _is_crate(sim, entity):
    try:
        return bool(sim.obstacle(entity))
    except FootfallError:
        return False
