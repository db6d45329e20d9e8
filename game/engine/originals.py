"""Keeps the systems that a copy shares with its original from changing the original."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import numpy as np

from footfall.components.store import Store


class Original(Protocol):
    store: Store
    rng: np.random.Generator


class Originals:
    """The simulations that one is a copy of, at any remove. They are not kept alive."""

    def __init__(self, *originals: Original) -> None:
        self._references = [weakref.ref(each) for each in originals]

    def __iter__(self) -> Iterator[Original]:
        return (original for each in self._references if (original := each()))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A command raises at once. A random draw can be found only afterwards, and is undone."""
        held = [(each, each.rng.bit_generator.state) for each in self]
        drawn_on = None
        for original, _ in held:
            original.store.locks += 1
        try:
            yield
        finally:
            for original, state in held:
                original.store.locks -= 1
                if original.rng.bit_generator.state != state:
                    original.rng.bit_generator.state, drawn_on = state, original
        if drawn_on is not None:
            drawn_on.store.refuse_a_copy()
