"""Gives each simulation an esper world of its own.

esper keeps its worlds in module globals and has no hooks for changes. This is the only module
that uses its private names; `tests/game/test_worlds.py` pins what is assumed of them.
"""

import itertools
import threading
from typing import Any

import esper

_lock = threading.RLock()  # one world at a time is current for the whole process
_numbers = itertools.count(1)


class _NeverAttached:
    pass


class World:
    """A re-entrant context in which plain esper calls act on this world.

    In between, its contents are held here rather than by esper. So they are freed with the
    simulation, even when a user's processor or component refers back to it.
    """

    def __init__(self) -> None:
        self._name = f"footfall-{next(_numbers)}"
        self._contents: Any = None
        self._outer: list[str] = []
        self._witness: object = None

    def __enter__(self) -> None:
        _lock.acquire()
        if self._contents is not None:
            esper._context_map[self._name], self._contents = self._contents, None
        self._outer.append(esper.current_world)
        esper.switch_world(self._name)

    def __exit__(self, *error: object) -> None:
        esper.switch_world(self._outer.pop())
        if not self._outer:
            self._contents = esper._context_map.pop(self._name)
        _lock.release()

    def has_changed(self) -> bool:
        """Whether entities or components have come or gone since `take_note`.

        Any such change drops every cached query, so an unchanged query is the very same list.
        """
        return esper.get_component(_NeverAttached) is not self._witness

    def take_note(self) -> None:
        self._witness = esper.get_component(_NeverAttached)

    def delete(self, entity: int) -> None:
        esper._dead_entities.discard(entity)
        esper.delete_entity(entity, immediate=True)

    def forgive_late_deletes(self) -> None:
        """A deferred delete of an entity that is already gone would break every later tick."""
        esper._dead_entities -= {
            entity for entity in esper._dead_entities if entity not in esper._entities
        }
