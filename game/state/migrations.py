"""Brings the document of an older save file up to the present version.

New tables, states and fields need nothing here, since what a file lacks keeps its default.
"""

from typing import Any


def migrated(document: Any, version: int) -> Any:
    for step in _STEPS[version - 1 :]:
        step(document)
    return document


def _from_1(document: Any) -> None:
    """A graph was known by its clearance alone."""
    document["terrain"], document["map"] = [], None
    for entries in document["states"]["graphs"].values():
        for entry in entries:
            entry[0] = {"clearance": entry[0]}
    if (paused := document["states"]["desk"]["paused"][1]) is not None:
        paused["key"] = {"clearance": paused.pop("clearance")}


_STEPS = (_from_1,)
