"""A sweep's rows, and the files that keep them.

Beside the CSV is a journal: a line of JSON for what was asked, and then one for each finished run.
It holds exact types and the fingerprint, which the CSV cannot, and is what `resume` reads.
"""

import csv
import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from footfall.components.errors import FootfallError
from footfall.game.files import write_atomically
from footfall.game.spreadsheets import kept_as_text
from footfall.game.sweeps.plans import Plan
from footfall.game.sweeps.trials import Outcome

Row: TypeAlias = dict[str, Any]

VERSION = 1
_LAST_COLUMNS = ("state_hash", "passed", "error")


class Table:
    """Rows in memory, in the plan's order whatever order they finish in."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.outcomes: dict[int, Outcome] = {}

    def add(self, index: int, outcome: Outcome) -> None:
        self.outcomes[index] = outcome

    def close(self) -> None:
        pass

    def metric_names(self) -> list[str]:
        return list(
            dict.fromkeys(
                name for index in sorted(self.outcomes) for name in self.outcomes[index]["metrics"]
            )
        )

    def rows(self) -> list[Row]:
        metrics = self.metric_names()
        return [self._row(index, metrics) for index in sorted(self.outcomes)]

    def _row(self, index: int, metrics: list[str]) -> Row:
        """A name that two columns would share gets a prefix."""
        outcome: Any = self.outcomes[index]
        row = {
            f"parameter.{name}" if name in _LAST_COLUMNS else name: value
            for name, value in self.plan.key(index).items()
        }
        for name in metrics:
            row[f"metric.{name}" if name in row or name in _LAST_COLUMNS else name] = outcome[
                "metrics"
            ].get(name)
        return row | {name: outcome[name] for name in _LAST_COLUMNS}


class FileTable(Table):
    """Each row is in the journal as soon as it is added, and in the CSV unless that is locked."""

    def __init__(self, plan: Plan, path: Path, *, resume: bool, overwrite: bool) -> None:
        super().__init__(plan)
        self._path, self._journal = path, path.with_name(path.name + ".journal")
        self._metrics: list[str] = []
        self._is_behind = False  # whether the last write to the CSV failed
        self._head = {"format": "footfall-sweep", "version": VERSION, **plan.fingerprint()}
        if resume and overwrite:
            raise FootfallError("give --resume or --overwrite, not both")
        if path.is_dir():
            raise FootfallError(f"{path} is a folder")
        if resume and (path.exists() or self._journal.exists()):
            self._recall()
        elif path.exists() and not overwrite:
            raise FootfallError(
                f"{path} exists already; give --resume to finish it, or --overwrite"
            )
        # Nothing is written before the first run is in, so a sweep that cannot start loses nothing.
        self._is_started = False
        if not path.resolve().parent.is_dir():
            raise FootfallError(f"{path}: cannot be written: there is no such folder")

    def add(self, index: int, outcome: Outcome) -> None:
        super().add(index, outcome)
        if not self._is_started:
            lines = [self._head, *self.outcomes.items()]
            write_atomically(
                self._journal, "".join(json.dumps(line) + "\n" for line in lines).encode()
            )
        else:
            _append(self._journal, json.dumps([index, outcome]) + "\n")
        try:
            self._show(index)
        except FootfallError:
            self._is_behind = True  # Excel locks a file while it is open, so the sweep goes on
        self._is_started = True

    def close(self) -> None:
        try:
            self._rewrite()
        except FootfallError as error:
            raise FootfallError(
                f"{error}. The finished runs are kept in {self._journal.name}: close any program "
                "that has the table open, such as Excel, then repeat the sweep with --resume "
                "and without --overwrite"
            ) from None

    def _show(self, index: int) -> None:
        has_columns = set(self.outcomes[index]["metrics"]) <= set(self._metrics)
        if self._is_behind:
            _append(self._path, "")  # a cheap way to fail while it is still locked
            self._rewrite()
        elif self._is_started and has_columns:
            _append(self._path, _as_csv([self._row(index, self._metrics).values()]))
        else:
            self._rewrite()

    def _rewrite(self) -> None:
        """Write the whole table afresh, in order."""
        if rows := self.rows():
            self._metrics = self.metric_names()
            write_atomically(
                self._path,
                _as_csv([rows[0], *(row.values() for row in rows)]).encode(errors="replace"),
            )
        self._is_behind = False

    def _recall(self) -> None:
        try:
            head, *lines = self._journal.read_text("utf-8", errors="replace").split("\n")
            recorded = dict(json.loads(head))
        except (OSError, ValueError, TypeError):
            raise FootfallError(
                f"cannot resume {self._path}: its {self._journal.name} is missing or damaged"
            ) from None
        recorded.setdefault("objects", self._head["objects"])  # the first journals had no digest
        for part, digest in self._head.items():
            if recorded.get(part) != digest:
                raise FootfallError(
                    f"cannot resume {self._path}: the {part} changed; --overwrite starts again"
                )
        for line in lines:
            try:
                index, outcome = json.loads(line)
            except (ValueError, TypeError):
                continue  # cut off by a crash; that run is done again
            self.outcomes[index] = outcome


def _append(path: Path, text: str) -> None:
    try:
        with path.open("ab") as file:
            file.write(text.encode(errors="replace"))
    except OSError as error:
        raise FootfallError(f"{path}: cannot be written: {error.strerror}") from None


def _as_csv(rows: Iterable[Iterable[Any]]) -> str:
    csv.writer(text := io.StringIO()).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    value = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
    return kept_as_text(value) if isinstance(value, str) else value
