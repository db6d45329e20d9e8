"""Copies long lists of pairs a step at a time."""

import numpy as np

from footfall.components.records import NOBODY, Array
from footfall.systems.navigation.graphs.model import NO_GATES
from footfall.systems.navigation.graphs.network import linking
from footfall.systems.navigation.graphs.network.linking import PAIR, PairList
from footfall.systems.navigation.graphs.sliced_task import Steps, allocated, spans

NO_PAIRS = PairList(np.zeros(0, PAIR), NO_GATES)
PAIRS_PER_STEP, PAIRS_PER_WORK_UNIT = 1 << 14, 16
WORK_PER_CALL = 20  # of a kernel

_BYTES_PER_STEP, _BYTES_PER_WORK_UNIT = 1 << 20, 1 << 10  # in a plain copy


def batches_of(whole: PairList) -> list[PairList]:
    """The list in parts of one step each, which share its doors."""
    pairs = whole.pairs
    return [whole._replace(pairs=pairs[span]) for span in spans(len(pairs), PAIRS_PER_STEP)]


def concatenated(parts: list[PairList]) -> Steps[PairList]:
    """Several lists as one."""
    pairs = yield from allocated(sum(len(each.pairs) for each in parts), PAIR)
    doors = np.empty(1 + sum(len(each.doors) - 1 for each in parts), np.int32)
    doors[0] = NOBODY
    yield from append_all(parts, whole := PairList(pairs, doors), np.array([0, 0, 1]))
    return whole


def append_all(parts: list[PairList], whole: PairList, ends: Array) -> Steps[None]:
    """Append some lists to `whole`. `ends` is as for `linking.merge_pairs`."""
    for each in parts:
        yield WORK_PER_CALL + len(each.pairs) // PAIRS_PER_WORK_UNIT
        linking.append_pairs(each, whole, ends)


def end_to_end(parts: list[Array]) -> Steps[Array]:
    """Some arrays as one, copied a step at a time."""
    whole = yield from allocated(sum(map(len, parts)), parts[0].dtype)
    raw, written = whole.view(np.uint8), 0
    for part in (each.view(np.uint8) for each in parts):
        for span in spans(len(part), _BYTES_PER_STEP):
            yield (size := span.stop - span.start) // _BYTES_PER_WORK_UNIT
            raw[written : written + size], written = part[span], written + size
    return whole
