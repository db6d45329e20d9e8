"""The calls on plugins, resources, users' events and metrics, and the arguments that they take."""

import math

from tests.driver.vocabulary import junk
from tests.driver.vocabulary.table import Promise, rows
from tests.driver.vocabulary.values import draw, one_of, value
from tests.driver.world import Alarm, Bell, Ledger, Note, Stamina, bookkeeping

one_of("plugin", [bookkeeping], [*junk.COMPONENTS, lambda: None, math.atan2])
one_of("period", [None, 0.01, 0.25, 0.3, 1], junk.NUMBERS)
one_of("resource_class", [Ledger, Note, Stamina], [*junk.COMPONENTS, Note(), int])
one_of("event_class", [Bell, Alarm], [*junk.NAMES, Bell(), Stamina])


@value([*junk.COMPONENTS, Note])
def resource(driver, drawn):
    """Never a `Ledger`, since the plugin would keep to the one that it has."""
    return driver.dice.choice([Note(), Note("stock"), Stamina(laps=driver.dice.randrange(3))])


@value([*junk.COMPONENTS, Bell, Stamina()])
def own_event(driver, drawn):
    return driver.dice.choice([Bell, Alarm])(draw("agent", driver, drawn), driver.dice.randrange(3))


@value(junk.COMPONENTS)
def own_listener(driver, drawn):
    return driver.meddler.own_listener()


@value(junk.NUMBERS)
def metric(driver, drawn):
    kind = driver.dice.choice(["number", "points", "shape", "holder", "group", "move", "finder"])
    return draw(kind, driver, drawn)


PLUGINS = [
    *rows(Promise.COMMAND, 2, "sim.emit(own_event)"),
    *rows(
        Promise.COMMAND,
        0.7,
        "sim.add_plugin(plugin)",
        "sim.add_resource(resource)",
        "sim.resource(Ledger).total += 1",
        "sim.resource(Stamina).seconds = number",
        "agent.name = name",
        "unlisten = sim.on(event_class, own_listener)",
        "sim.add_system(system, after=phase, every=period); old_system = system",
        "sim.add_system(system, before=old_system, every=period); old_system = system",
        "sim.add_system(system, after=old_system); old_system = system",
    ),
    *rows(Promise.COMMAND, 0.4, "sim.resource(resource_class)"),
    *rows(
        Promise.QUERY,
        0.4,
        "sim.resource(Note)",
        "sim.metrics['any'] = metric",
        "sim.metrics |= {'ticks': [sim.tick]}",
        "sim.metrics.setdefault('ticks', []).append(sim.tick)",
    ),
    *rows(Promise.REFUSAL, 0.1, "agent.on(Bell, own_listener)", "sim.metrics = flag, flag2"),
]
