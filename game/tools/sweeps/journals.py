"""The journal beside a sweep's table: a line of JSON for what was asked, then one for each run.

It holds exact types and the fingerprint, which the table cannot, and is what `resume` reads.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from footfall.components.errors import FootfallError
from footfall.game.files import append, write_atomically
from footfall.game.outputs import excerpt
from footfall.game.tools.sweeps.plans import Plan
from footfall.game.tools.sweeps.trials import Outcome

FORMAT, VERSION = "footfall-sweep", 1


def journal_of(table: Path) -> Path:
    return table.parent / f"{table.name}.journal"


def is_journal(path: Path) -> bool:
    return f'"format": "{FORMAT}"'.encode() in excerpt(path).partition(b"\n")[0]


class Journal:
    def __init__(self, plan: Plan, table: Path) -> None:
        self.path, self._table, self._runs = journal_of(table), table, len(plan)
        self.replaces: str | None = None  # the digest of another file that the table may replace
        self._head = {"format": FORMAT, "version": VERSION, **plan.fingerprint()}

    def start(self, outcomes: Mapping[int, Outcome]) -> None:
        head = self._head | ({"replaces": self.replaces} if self.replaces else {})
        lines = (json.dumps(line) + "\n" for line in (head, *outcomes.items()))
        write_atomically(self.path, "".join(lines).encode())

    def add(self, index: int, outcome: Outcome) -> None:
        append(self.path, f"{json.dumps([index, outcome])}\n".encode())

    def read(self) -> dict[int, Outcome]:
        """The finished runs, if they are of this same sweep."""
        try:
            head, *lines = self.path.read_text("utf-8-sig", errors="replace").split("\n")
            recorded: dict[str, Any] = dict(json.loads(head))
        except (OSError, ValueError, TypeError):
            raise FootfallError(
                f"cannot resume {self._table}: its {self.path.name} is missing or damaged"
            ) from None
        recorded.setdefault("objects", self._head["objects"])  # the first journals had no digest
        for part, digest in self._head.items():
            if recorded.get(part) != digest:
                raise FootfallError(
                    f"cannot resume {self._table}: the {part} changed; --overwrite starts again"
                )
        self.replaces, outcomes = recorded.get("replaces"), {}
        for line in lines:
            with suppress(ValueError, msgspec.ValidationError):  # then that run is done again
                index, outcome = msgspec.convert(json.loads(line), tuple[int, Outcome])
                if 0 <= index < self._runs:
                    outcomes[index] = outcome
        return outcomes
