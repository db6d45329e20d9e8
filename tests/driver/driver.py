"""Makes one seed's calls, and holds each to its promise."""

import itertools
import random
from collections import Counter
from contextlib import contextmanager, nullcontext

from footfall.game import FootfallError
from footfall.game.handles.walls import wall_behind
from footfall.systems.arguments import as_pair, read_area, read_point
from tests.driver import disturbing, rules
from tests.driver.branching import Brancher
from tests.driver.ground import Ground
from tests.driver.meddling import Meddler, UsersOwnError
from tests.driver.rules import require
from tests.driver.vocabulary import calls
from tests.driver.vocabulary.table import Promise
from tests.driver.vocabulary.values import NoneToHandError, draw
from tests.driver.world import Standing, World

CALLS_A_SEED = 500
FIRST_USES = 3  # calls on a seed's first handle of each kind
FEWEST_AGENTS, MOST_AGENTS, DEEPEST = 3, 30, 4
CHANGES_NOTHING = (Promise.QUERY, Promise.READING, Promise.GLANCE)


class Driver:
    def __init__(self, seed, log):
        self.dice, self._log = random.Random(seed), log
        self.world = World(self.dice, seed)
        self.ground, self._sim = Ground(self.world), self.world.sim
        # Added first, so that it sees where movement left the bodies before any call disturbs them.
        self._sim.add_system(lambda sim, dt: self._check_tick(), after="movement")
        self.meddler, self.brancher = Meddler(self), Brancher(self)
        self._names = {
            "sim": self._sim,
            "level": self.world.level,
            "meddler": self.meddler,
            "brancher": self.brancher,
            "disturbing": disturbing,
        }
        self._contexts = ["outside"]
        self._unfinished = []  # the arguments of the calls that are under way
        self._hash = None  # of the state now, if known; hashing is most of the driver's time
        self.made, self.tally, self.is_over = 0, Counter(), False

        # Each seed has its own favourite calls, so that rare ones sometimes come thick and fast.
        self.junk_rate = self.dice.choice([0.01, 0.05, 0.15])
        weights = [call.weight * self.dice.choice([0.2, 1, 1, 3]) for call in calls.CALLS]
        self._weights, self._uses_to_try = list(itertools.accumulate(weights)), []

        # Hashing takes in plain esper calls, which would hide what happens when something else has
        # to. So some are left unsettled, and until they are settled any call may be rejected.
        self.is_unsettled = False
        self.upsets = 0  # unsettled calls and users' errors: each may cut short the call it is in

    def __deepcopy__(self, memo):
        return self  # its log leads to resources, so a copy would bind its systems to the twin

    def run(self):
        """Returns the final hash."""
        untouched = self.world.elsewhere.state_hash()
        try:
            while self.made < CALLS_A_SEED:
                self.make_any()
                self._keep_a_crowd()
            self._settle()
            rules.check_agreement(self.world)
            require(self.world.elsewhere.state_hash() == untouched, "another simulation changed")
            return self._sim.state_hash()
        finally:
            self.is_over = True

    @property
    def is_outside(self):
        return len(self._contexts) == 1

    @contextmanager
    def inside(self, context):
        self._contexts.append(context)
        if context == "finally":
            self._follow_unfinished_removals()
        try:
            yield
        finally:
            self._contexts.pop()
            self._hash = None

    def remark(self, text, value):
        self._log.add(self._sim.tick, self._contexts, text, {"value": value})

    def make_any(self):
        if (
            self.made < CALLS_A_SEED
            and len(self._contexts) <= DEEPEST
            and not self.brancher.is_quiet
        ):
            self.make(self._next_call())

    def _next_call(self):
        """The first handle of each kind is put to use at once, or its calls might never come."""
        if self._uses_to_try:
            return self._uses_to_try.pop()
        return self.dice.choices(calls.CALLS, cum_weights=self._weights)[0]

    def make(self, call, **given):
        """Returns what the call assigned, if it was accepted."""
        if self.dice.random() < 0.5:
            self._settle()
        values = self._arguments(call, given)
        if values is None:
            return None
        scope = calls.NAMESPACE | self._names | values
        before = None if self.is_unsettled else self._hash or self._sim.state_hash()
        upsets, self._hash = self.upsets, None
        entry = self._log.add(self._sim.tick, self._contexts, call.source, values)
        self.made += 1
        self._unfinished.append(values)
        error = entry.error = self._execute(call, scope)
        self._unfinished.pop()
        if before is not None and self.upsets == upsets:
            self._hold_to_promise(call, values, error, before)
        self.tally.update([self._contexts[-1], "rejected" if error else "accepted"])
        self.tally[call.source] += 1
        return None if error else self._follow_up(call, values, scope)

    def _arguments(self, call, given):
        values = dict(given)
        try:
            for name in call.arguments:
                if name not in values:
                    values[name] = draw(name, self, values)
        except NoneToHandError:
            return None
        except FootfallError:
            if not self.is_unsettled:
                raise
            return None
        return values

    def _execute(self, call, scope):
        """Returns the error, if it is one that the call may raise."""
        is_bare = call.is_esper and self._is_world_current() and self.dice.random() < 0.6
        if is_bare and call.promise not in CHANGES_NOTHING:
            self.is_unsettled, self.upsets = True, self.upsets + 1
        try:
            with self._sim.active() if call.is_esper and not is_bare else nullcontext():
                exec(call.code, scope)
        except (FootfallError, UsersOwnError) as error:
            return error.with_traceback(None)
        except KeyError as error:
            if not (call.is_esper and _is_from_esper(error)):
                raise
            return error.with_traceback(None)
        return None

    def _is_world_current(self):
        return self._contexts[-1] not in ("outside", "columns block", "finally")

    def _hold_to_promise(self, call, values, error, before):
        promise, source = call.promise, call.source
        require(error or promise is not Promise.REFUSAL, f"`{source}` was accepted")
        require(not error or promise is not Promise.READING, f"`{source}` was rejected", error)
        if promise is Promise.SEQUENCE or not (error or promise in CHANGES_NOTHING):
            return
        self._hash = self._sim.state_hash()
        if self._hash != before:
            require(not error, f"`{source}` was rejected, but changed the state", error)
            is_excused = promise is Promise.GLANCE and rules.may_be_at_capacity(
                self.world, values.get("agent")
            )
            require(is_excused, f"`{source}` is a query, but changed the state")

    def _follow_up(self, call, values, scope):
        world, result = self.world, None
        for name, member in call.members:
            self.tally[f"{type(values.get(name, scope[name])).__name__}.{member}"] += 1
        if call in calls.BUILDING or call in calls.TIME or {"move", "moves"} & set(call.results):
            self._settle()
        for name in call.results:
            rules.check_result(name, result := scope[name])
            if result is not None:
                self._keep(name, result)
        self._check_ground(call, values, result)
        if call in calls.BUILDING:
            self._follow_walls(
                _things_in(values), scope["wall"] if "wall" in call.results else None
            )
        elif call in calls.SPAWNING:
            self._settle()
            world.count_agents()
        elif call in calls.TIME:
            rules.check_agreement(world)
        elif call is calls.SNAPSHOT:
            self.brancher.note(result)
        elif call is calls.RESTORE:
            self.brancher.follow_restore(values["state"])
            rules.check_agreement(world)
        return result

    def _keep(self, name, result):
        if not self.world.kept[name]:
            uses = [each for each in calls.CALLS if name in each.arguments]
            self._uses_to_try += self.dice.sample(uses, min(len(uses), FIRST_USES))
        self.world.kept[name].append(result)

    def _check_ground(self, call, values, result):
        if call is calls.CARVE:
            self.ground.update()
            self.ground.follow_carving(read_area(values["cut"], "a cut"))
        elif "room" in call.results:
            self.ground.check_room(as_pair(read_point(values["point"], "a point")), result)

    def _follow_unfinished_removals(self):
        """`remove` takes its walls down, and then ends its agents' scripts, before it returns."""
        standing = self._sim._world.space.all_walls
        things = [thing for values in self._unfinished for thing in _things_in(values)]
        self._follow_walls([each for each in things if wall_behind(each) not in standing], None)

    def _follow_walls(self, gone, handle):
        gone = set(map(wall_behind, gone))
        walls = self.world.walls = {k: it for k, it in self.world.walls.items() if k not in gone}
        if (wall := wall_behind(handle)) is not None:
            walls[wall] = walls.get(wall, Standing(wall.shape))._replace(entity=handle.entity)
        self.ground.update()

    def _settle(self):
        """Each bad component that esper was given may be reported once."""
        for _ in range(self.upsets if self.is_unsettled else 0):
            try:
                self._sim.state_hash()
                break
            except FootfallError:
                pass
        self.is_unsettled = False

    def _check_tick(self):
        if self.brancher.is_quiet:
            return
        self._settle()
        rules.note_capacities(self.world)
        rules.check_state(self.world)
        self.ground.check()
        rules.check_agreement(self.world)
        self.tally["ticks"] += 1

    def _keep_a_crowd(self):
        if len(self.world.agents) < FEWEST_AGENTS and self.dice.random() < 0.3:
            self.make(self.dice.choice(calls.SPAWNING))
        elif len(self.world.agents) > MOST_AGENTS:
            self.make(calls.THIN_OUT)
            self._settle()
            self.world.count_agents()


def _things_in(values):
    return [values.get("thing"), values.get("thing2")]


def _is_from_esper(error):
    """Raised by the esper function that was called, and not while Footfall took the change in."""
    files, link = [], error.__traceback__
    while link:
        files.append(link.tb_frame.f_code.co_filename)
        link = link.tb_next
    return len(files) > 2 and files[1].startswith("<")
