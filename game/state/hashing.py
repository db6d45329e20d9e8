"""The state hash."""

import json
from collections import deque
from typing import Any

from footfall.components import Columns
from footfall.components.attributes import attributes_of, cached_by_class, contents_of, is_frozen
from footfall.components.errors import FootfallError
from footfall.game.state.capture import components_outside_the_store, default_of
from footfall.game.state.value_codec import ValueCodec
from footfall.game.world import World

# Tags whose last item is no state. The outline of a removed crate is worked out again in a copy,
# and may be rounded; a wall's handle only remembers the last entity that it had.
_ENDING_LOOSELY = "removed crate", "wall handle"
_kept_default_of = cached_by_class(default_of)


def state_hash(world: World) -> str:
    """16 hex digits over the store, the generator, and users' objects but for metrics."""
    world.refresh()
    codec, named = _Fingerprint.on(world), []
    for entity, key, it in components_outside_the_store(world):
        named.append((entity, key.__name__, attributes_of(it) if isinstance(it, Columns) else it))
    components = sorted(named, key=lambda each: each[:2])
    resources = [
        (kind.__name__, text)
        for kind, each in world.resources.items()
        # Merely asking for a resource makes one, so one that is as new counts as absent.
        if (text := _resource_text(world, each)) != _resource_text(world, _kept_default_of(kind))
    ]
    values = [codec.encode_whole(each) for each in (*components, *world.events.emitted)]
    doomed = sorted(filter(world.esper.exists, world.esper.doomed))
    outside = world.rng.bit_generator.state, doomed, sorted(resources), values, *codec.buffer.parts
    # It begins with a letter, so that no spreadsheet takes it for a number.
    return f"{int.from_bytes(world.store.digest(*outside)[:8]) | 0xC << 60:x}"


def _resource_text(world: World, resource: object) -> tuple[str, list[bytes]] | None:
    """What an object holds, as JSON and the bytes of its arrays."""
    if resource is None:
        return None
    codec = _Fingerprint.on(world)
    data = codec.encode_whole(sorted(contents_of(resource).items()))
    return json.dumps(data), codec.buffer.parts


class _Fingerprint(ValueCodec):
    """Encodes any value, alike in every process. What no file can hold counts by its class."""

    def encode_whole(self, value: object) -> Any:
        """`encode`, but None for a value that nests too deeply."""
        try:
            return self.encode(value, "")
        except RecursionError:
            return None

    def encode(self, value: Any, where: str) -> Any:
        if isinstance(value, set | frozenset):  # whose order varies
            return sorted(repr(_resource_text(self.world, [each])) for each in value)
        try:
            data = super().encode(value, where)
        except FootfallError:
            if isinstance(value, dict | list | tuple | deque):
                items = value.items() if isinstance(value, dict) else value
                return [self.encode(each, where) for each in items]
            return type(value).__name__
        if is_frozen(type(value)):
            self._numbers.pop(id(value), None)  # whether it is shared makes no difference
        return data[:2] if isinstance(data, list) and data[0] in _ENDING_LOOSELY else data
