"""Union-find over labels. A group's label is its lowest member."""

from footfall.components.records import Array, SmallInts
from footfall.systems.jit.compiled import entry, kernel


@entry
def merge_labels(labels: SmallInts, these: SmallInts, those: SmallInts) -> None:
    """Unite `these[i]` with `those[i]`, and leave every member with its group's label."""
    for index in range(len(these)):
        unite(labels, these[index], those[index])
    for member in range(len(labels)):
        labels[member] = labels[labels[member]]


@kernel
def unite(labels: Array, this: int, that: int) -> None:
    this, that = _root(labels, this), _root(labels, that)
    labels[max(this, that)] = min(this, that)


@kernel
def _root(labels: Array, member: int) -> int:
    while labels[member] != member:
        labels[member] = labels[labels[member]]
        member = labels[member]
    return member
