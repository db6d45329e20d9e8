"""Random scripts that go by nothing but the state, so that every branch has to agree on them."""

import sys
from dataclasses import dataclass, field
from functools import cache

from tests.game.scripts.random_scripts import ACTIONS, Writer, module_of

MODULES = 6


@dataclass
class Journal:
    lines: list = field(default_factory=list)


@cache
def module_for(number):
    text = Writer(100 + number, ACTIONS, can_be_cancelled=True).module_text()
    module = sys.modules[f"tale_{number}"] = module_of(text, f"tale_{number}")
    return module


def code_in(module):
    """Its classes and its functions, for `Simulation.load`."""
    own = [it for it in vars(module).values() if getattr(it, "__module__", 0) == module.__name__]
    return [each for each in own if isinstance(each, type)], own


def teller_for(sim, module):
    """A script of one argument that tells a module's story into the journal."""

    async def tell(me):
        await module.story(me, sim.resource(Journal).lines)

    return tell


def interviewer_for(sim):
    """A script of one argument that asks in every way, and notes the answers in the journal."""

    async def interview(me):
        lines = sim.resource(Journal).lines
        lines.append(await sim.ask("Ready?", ["Yes", "No"]).until(timeout=0.1))
        lines.append(await me.first(sim.ask("Sure?", speaker=me.name), me.wait(0.1)))
        lines.append((await sim.ask("Which?", ["Build", "Yes"]), sim.input.question))

    return interview
