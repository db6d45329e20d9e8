"""Every call that the driver makes: what it promises, how often to make it, and its source.

Arguments are named in `values.py`; a digit after a name draws another of the same kind. What is
assigned to a name is checked by `rules.check_result`, and kept for later calls under that name.
"""

import esper

from footfall import components, game
from tests.driver.vocabulary.bodies import BODIES
from tests.driver.vocabulary.fields import FIELDS
from tests.driver.vocabulary.flows import FLOWS
from tests.driver.vocabulary.game_view import GAME_VIEW
from tests.driver.vocabulary.nearest import NEAREST
from tests.driver.vocabulary.play import PLAY
from tests.driver.vocabulary.plugins import PLUGINS
from tests.driver.vocabulary.questions import QUESTIONS
from tests.driver.vocabulary.services import SERVICES
from tests.driver.vocabulary.sight import SIGHT
from tests.driver.vocabulary.table import Promise, attributes, rows
from tests.driver.vocabulary.teams import SIDES
from tests.driver.vocabulary.things import THINGS
from tests.driver.world import Bell, Ledger, Note, Stamina

COMMAND, QUERY, READING, GLANCE, REFUSAL, SEQUENCE = Promise

# Besides these, a call can use `sim`, `level`, and `meddler` and `brancher` for longer steps.
NAMESPACE = {
    **{name: getattr(module, name) for module in (components, game) for name in module.__all__},
    **{"esper": esper, "Bell": Bell, "Ledger": Ledger, "Note": Note, "Stamina": Stamina},
}

TIME = [*rows(COMMAND, 25, "sim.step(ticks)"), *rows(COMMAND, 2, "sim.run(moment)")]
SPAWNING = rows(
    COMMAND,
    4,
    "agent = sim.spawn(spot, *extras, radius=radius, speed=speed, facing=angle,"
    " acceleration=acceleration, name=name)",
    "group = sim.spawn_many(points, *extras, radius=radii, speed=speeds, facing=angles)",
)
(THIN_OUT,) = rows(COMMAND, 0.2, "sim.remove(sim.agents[::2])")
(UNTIL,) = rows(GLANCE, 1, "action = action.until(condition, timeout)")

(CARVE,) = rows(COMMAND, 1.5, "sim.carve(cut)")

# Each of these may change the walls.
BUILDING = [
    *rows(COMMAND, 1.5, "wall = sim.add_wall(shape, flag, hear_through=flag2)"),
    *rows(COMMAND, 0.7, "wall = sim.wall(wall)", "wall = sim.wall(entity)"),
    *rows(COMMAND, 0.7, "new_marker = sim.add_marker(marker_name, site)"),
    CARVE,
    *rows(
        COMMAND,
        1,
        "door = sim.add_door(door_name, shape, flag, key=lock, automatic=flag2)",
        "door = sim.add_door(door_name, shape, max_flow=cap, one_way=way, automatic=flag)",
        "link = sim.add_link(point, point2, gap, flag, key=lock)",
    ),
    *rows(COMMAND, 1, "door.open()", "door.close()", "door.toggle()"),
    *rows(COMMAND, 3, "sim.remove(thing)"),
    *rows(COMMAND, 1, "sim.remove([thing, thing2])"),
]

SIMULATION = [
    *rows(READING, 0.3, *attributes("sim", "tick tick_rate time seed rng level stats metrics")),
    *rows(READING, 0.5, "sim.agents", "sim.focus", "sim.state_hash()"),
    *rows(
        QUERY,
        1,
        "agent = sim.agent(entity)",
        "crate = sim.obstacle(entity)",
        "crate = sim.obstacle(crate.entity)",
        "door = sim.door(door_name)",
        "room = sim.room_at(point)",
        "sim.agents_near(point, distance)",
        "group = sim.group(kind, without=kinds)",
        "group = sim.group()",
    ),
    *rows(
        QUERY,
        0.2,
        "Simulation(level, count, number, graph, search_budget=number2, search_range=gap)",
        "Simulation(level, obstacle_cost=number, heuristic_weight=number2, threads=number3)",
        "meddler.expect_warning(sim.level.add_wall, shape)",
    ),
    *rows(
        COMMAND,
        1,
        "group = sim.spawn_many(points, Stamina(seconds=numbers), acceleration=limits)",
        "sim.focus = other",
        "sim.focus = point",
        "sim.focus = None",
        "sim.noise(point, distance)",
        "sim.stop()",
        "sim.add_system(system); old_system = system",
        "sim.add_system(system, before=phase); old_system = system",
        "sim.add_system(system, after=phase); old_system = system",
        "sim.add_system(old_system, after=phase)",
        "sim.remove_system(old_system)",
    ),
    *rows(COMMAND, 0.4, "finite = sim.random_points(count, region, radius)"),
    *rows(REFUSAL, 0.2, "sim.add_system(system, before='scripts', after='movement')"),
]

AGENTS = [
    *rows(READING, 0.3, *attributes("agent", "name entity alive acceleration in_sight last_heard")),
    *rows(
        READING,
        0.3,
        "finite = agent.position, agent.velocity",
        "finite = agent.facing, agent.radius, agent.speed, agent.distance_walked",
        "finite = agent.route",
        "move = agent.move",
        "repr(agent)",
        "ghost.position, ghost.name, ghost.move, ghost.route, ghost.in_sight, ghost.last_heard",
        "view = ghost.component(essential)",
    ),
    *rows(QUERY, 1, "agent.can_see(other)", "agent.last_seen(other)"),
    *rows(COMMAND, 12, "move = agent.go_to(place, within=gap, partial=flag)"),
    *rows(COMMAND, 4, "move = agent.go_to(place, within=gap, partial=flag, wait=flag2)"),
    *rows(
        COMMAND,
        1,
        "agent.position = point",
        "agent.facing = angle",
        "agent.radius = radius",
        "agent.speed = speed",
        "agent.acceleration = acceleration",
        "agent.stop()",
        "agent.push(velocity)",
        "agent.look_at(place)",
        "agent.look_at(None)",
    ),
    *rows(
        REFUSAL,
        0.2,
        "ghost.go_to(place)",
        "ghost.push(velocity)",
        "ghost.speed = speed",
        "ghost.position = spot",
        "ghost.add(extra)",
        "ghost.start(routine)",
    ),
    *rows(READING, 0.5, "move.status", "move.reason", "move.done", "repr(move), hash(move)"),
    *rows(COMMAND, 1, "move.cancel()"),
]

GROUPS = [
    *rows(READING, 0.3, *attributes("group", "entities statuses busy accelerations")),
    *rows(
        READING,
        0.3,
        "finite = group.positions, group.velocities",
        "finite = group.facings, group.radii, group.speeds, group.distances_walked",
        "len(group), list(group), repr(group)",
    ),
    *rows(QUERY, 1, "meddler.index(group, index)", "group = group[mask]", "group = group[1:]"),
    *rows(
        COMMAND,
        3,
        "moves = group.go_to(place, within=gap, partial=flag, wait=flag2)",
        "moves = group.go_to(points)",
    ),
    *rows(
        COMMAND,
        0.7,
        "group.positions = points",
        "group.facings = angles",
        "group.radii = radii",
        "group.speeds = speeds",
        "group.accelerations = limits",
        "group.stop()",
        "group.push(velocities)",
        "group.add(component)",
        "group.add(Stamina(seconds=numbers))",
        "group.discard(kind)",
    ),
]

FIXTURES = [
    *rows(READING, 0.3, "door.name, door.shape, door.is_open, door.entity, repr(door)"),
    *rows(READING, 0.3, "crate.shape, crate.entity, repr(crate)", "finite = crate.position"),
    *rows(
        READING,
        0.3,
        "built.shape, built.entity, built.is_standing, repr(built), hash(built)",
        "built.see_through, built.hear_through",
    ),
    *rows(COMMAND, 3, "crate = sim.add_obstacle(shape, flag)"),
    *rows(COMMAND, 1, "crate.position = point"),
]

PATHS = [
    *rows(QUERY, 1, "finder = sim.pathfinder(radius)"),
    *rows(
        QUERY, 0.2, "finder = Pathfinder(level, graph, radius, cell=gap, heuristic_weight=number)"
    ),
    *rows(QUERY, 4, "path = finder.find(point, place, flag, flag2)"),
    *rows(
        QUERY,
        1,
        "paths = finder.find_many(points, points2, flag, flag2)",
        "finder.area_at(point)",
        "finder.line_is_clear(point, point2)",
        "finder.node_count",
    ),
]

COMPONENTS = [
    *rows(
        QUERY,
        0.3,
        "view = Position(number, number2)",
        "view = Velocity(number, number2)",
        "view = Intent(x=number, y=number2)",
        "view = Body(radius, speed, acceleration)",
        "view = Vision(distance, angle, only=filters, rate=gap, memory=seconds, capacity=number)",
        "view = Hearing(number, memory=seconds)",
        "view = Stamina(seconds=number, laps=count, tired=flag)",
        "view = Team(name)",
    ),
    *rows(QUERY, 2, "view = agent.component(kind)", "view = holder.component(good_kind)"),
    *rows(READING, 1, "getattr(view, field), repr(view)"),
    *rows(COMMAND, 3, "setattr(view, field, number)"),
    *rows(COMMAND, 1.5, "agent.add(component)", "agent.discard(kind)"),
    *rows(COMMAND, 1, "holder.add(component)", "holder.discard(kind)"),
    *rows(REFUSAL, 0.2, "agent.discard(essential)", "Stamina(seconds=float('nan'))"),
    *rows(QUERY, 1, "with sim.columns(kind, kind2, without=kinds): pass"),
    *rows(COMMAND, 5, "meddler.edit_columns(good_kind, good_kind2)"),
    *rows(SEQUENCE, 1.5, "meddler.edit_columns(good_kind, good_kind2, with_calls=True)"),
]

# What a script may wait for. Making one does nothing yet.
AWAITABLES = [
    *rows(
        QUERY,
        0.3,
        "action = agent.wait(seconds)",
        "action = agent.next_event(event)",
        "action = agent.patrol(places, seconds)",
        "action = agent.flee(place, distance)",
        "action = agent.hide(place, distance)",
        "action = agent.follow(other, distance)",
        "action = agent.wander(distance, within=region, pause=seconds)",
        "action = agent.search(place, distance)",
        "action = agent.use(service, stay)",
        "action = sim.wait(seconds)",
        "action = sim.next_event(event)",
        "action = sim.next_event(event_class)",
        "condition = agent.hears(seconds)",
        "condition = agent.touches(other)",
        "condition = agent.at(place, gap)",
    ),
    *rows(
        GLANCE,
        0.5,
        "action = agent.chase(other)",
        "action = agent.first(action, condition, move)",
        "action = sim.first(script, action)",
        "action = sim.wait_until(condition, timeout)",
        "action = move.until(condition, timeout)",
        "condition = agent.sees(other)",
        "condition = agent.loses(other, seconds)",
        "condition = test & condition",
        "condition = ~test | condition",
    ),
    *rows(COMMAND, 0.3, "move = agent.go_to(place)", "script = sim.start(routine)"),
    *rows(QUERY, 0.3, "action = sim.ask(label)", "action = sim.ask(label, options, speaker=name)"),
]

SCRIPTS = [
    *rows(COMMAND, 4, "script = agent.start(routine)"),
    *rows(COMMAND, 2, "script = agent.start(brancher.tell)"),
    *rows(COMMAND, 1, "script = agent.start(brancher.interview)"),
    *rows(COMMAND, 0.3, "group.start(brancher.tell)", "group.start(name)"),
    *rows(COMMAND, 1, "script.cancel()", "unlisten()"),
    *rows(COMMAND, 2, "unlisten = sim.on(event, listener)", "unlisten = agent.on(event, listener)"),
    *rows(READING, 0.3, "script.done, repr(script)"),
    *rows(GLANCE, 1, "bool(test), repr(test)"),
    *rows(
        GLANCE,
        0.3,
        "sim.expect.eventually(condition, timeout)",
        "sim.expect.always(condition)",
        "sim.expect.never(condition)",
        "sim.expect.in_order(condition, condition2, within=timeout)",
    ),
    *rows(REFUSAL, 0.1, "agent.wait(seconds)", "agent.start(routine, 1, 2)"),
]

ESPER = [
    *rows(SEQUENCE, 2, "with sim.active(): meddler.make_calls('active block')"),
    *rows(
        SEQUENCE,
        1,
        "entity = esper.create_entity(any_component, any_component2)",
        "entity = esper.create_entity(Position(*good_spot), Body(), any_component)",
    ),
    *rows(
        COMMAND,
        2,
        # Adding to an entity that is gone corrupts esper's own index, with or without Footfall.
        "if esper.entity_exists(good_entity): esper.add_component(good_entity, any_component)",
    ),
    *rows(
        COMMAND,
        0.7,
        "esper.remove_component(good_entity, good_kind)",
        "esper.try_remove_component(good_entity, good_kind)",
        "esper.delete_entity(good_entity)",
        "esper.delete_entity(good_entity, immediate=True)",
    ),
    *rows(COMMAND, 0.1, "esper.clear_database()"),
    *rows(
        QUERY,
        0.5,
        "view = esper.component_for_entity(good_entity, good_kind)",
        "view = esper.try_component(good_entity, good_kind)",
        "esper.components_for_entity(good_entity), esper.has_component(good_entity, good_kind)",
        "esper.get_components(good_kind, good_kind2), list(esper.get_entities())",
        "esper.clear_cache()",
        "esper.set_handler('bell', Note); esper.dispatch_event('bell', 'ding')",
    ),
]

(SNAPSHOT,) = rows(QUERY, 1.5, "state = sim.snapshot(scripts=policy)")
(RESTORE,) = rows(SEQUENCE, 1.5, "sim.restore(state)")  # `finally` blocks of scripts come first
SAVING = [
    *rows(QUERY, 0.3, "brancher.check_twin(sim.copy(scripts=policy))"),
    *rows(
        QUERY, 0.3, "with brancher.file() as to: sim.save(to, scripts='drop'); brancher.load(to)"
    ),
    *rows(SEQUENCE, 0.6, "brancher.race()"),
    *rows(
        QUERY,
        0.4,
        "brancher.disturb(disturbing.with_interrupts)",
        "brancher.disturb(disturbing.with_exceptions)",
        "brancher.disturb(disturbing.with_a_second_thread)",
    ),
    *rows(
        REFUSAL,
        0.1,
        "sim.restore(flag)",
        "sim.restore(name, changed=name2)",
        "sim.save(None)",
        "Simulation.load(name, components=kinds)",
    ),
]

CALLS = [
    *(*TIME, *SPAWNING, THIN_OUT, UNTIL, *BUILDING, *SIMULATION, *AGENTS, *GROUPS, *FIXTURES),
    *(*PATHS, *COMPONENTS, *AWAITABLES, *SCRIPTS, *ESPER, SNAPSHOT, RESTORE, *SAVING),
    *SIGHT,
    *FIELDS,
    *THINGS,
    *NEAREST,
    *GAME_VIEW,
    *(*QUESTIONS, *BODIES, *FLOWS, *SERVICES, *SIDES, *PLAY, *PLUGINS),
]
