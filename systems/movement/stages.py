"""The stages of movement, behind one entry, so that a small world takes them all in one call."""

from footfall.systems.jit.compiled import entry
from footfall.systems.movement.contacts import Crush, resolve_contacts
from footfall.systems.movement.scene import Scene
from footfall.systems.movement.sleep import gather, list_awake
from footfall.systems.movement.stepping import Scratch, plan_steps, take_steps

GATHER, LIST, CHOOSE, RESOLVE, STEP = (1 << stage for stage in range(5))


@entry
def move(scene: Scene, crush: Crush, stages: int, scratch: Scratch, first: int, last: int) -> int:
    """Returns how many are awake, if it lists them.

    `first` and `last` are rows for GATHER and STEP, and places in that list for the others.
    """
    awake = last
    if stages & GATHER:
        gather(scene, first, last)
    if stages & LIST:
        awake = list_awake(scene)
    if stages & CHOOSE:
        plan_steps(scene, scratch, first, awake)
    if stages & RESOLVE:
        resolve_contacts(scene, crush, awake)
    if stages & STEP:
        take_steps(scene, first, last)
    return awake
