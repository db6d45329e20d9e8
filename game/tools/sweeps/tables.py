"""A sweep's rows, the CSV file that shows them, and the journal that `resume` reads."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from footfall.components.errors import FootfallError
from footfall.game.files import append, write_atomically
from footfall.game.outputs import REMEDY, check_replaceable, excerpt
from footfall.game.scripts.expectations import Verdict
from footfall.game.spreadsheets import kept_as_text
from footfall.game.tools.sweeps.plans import Plan, TrialOutcome

_FORMAT, _VERSION = "footfall-sweep", 1
Row: TypeAlias = dict[str, Any]

_LAST_COLUMNS = ("state_hash", "passed", "error")
_END_OF_HEADING = re.compile(rb'state_hash\W+passed\W+error(\W+undecided)?"?[\r\n]')


def journal_of(table: Path) -> Path:
    return table.parent / f"{table.name}.journal"


def _is_journal(path: Path) -> bool:
    return f'"format": "{_FORMAT}"'.encode() in excerpt(path).partition(b"\n")[0]


class SweepTable:
    """Rows in memory, in the plan's order whatever order they finish in."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.outcomes: dict[int, TrialOutcome] = {}
        self.is_abandoned = False  # whether `close` is to leave its file as it is
        # Only a run that is cut short can leave an expectation undecided.
        self._last_columns = _LAST_COLUMNS + ("undecided",) * ("seconds" in plan.options)

    def add(self, index: int, outcome: TrialOutcome) -> None:
        self.outcomes[index] = outcome

    def close(self) -> None:
        pass

    def verdict(self, index: int) -> Verdict | None:
        """The verdict on all of a run's expectations. None after an error, or if it had none."""
        outcome = self.outcomes[index]
        if not outcome["passed"]:
            return None if outcome["error"] else Verdict.FAILED
        if not self.plan.is_cut_short(index):
            return Verdict.HELD
        if outcome.get("undecided") != 0:  # or the journal does not say
            return Verdict.UNDECIDED
        return Verdict.HELD if outcome.get("expectations") else None

    def metric_names(self) -> list[str]:
        names = (name for _, it in sorted(self.outcomes.items()) for name in it["metrics"])
        return list(dict.fromkeys(names))

    def rows(self) -> list[Row]:
        metrics = self.metric_names()
        return [self._row(index, metrics) for index in sorted(self.outcomes)]

    def _row(self, index: int, metrics: list[str]) -> Row:
        """A run's cells by column. A name that two columns would share gets a prefix."""
        outcome, last = self.outcomes[index], self._last_columns
        row = {f"parameter.{k}" if k in last else k: it for k, it in self.plan.key(index).items()}
        for name in metrics:
            column = f"metric.{name}" if name in row or name in last else name
            row[column] = outcome["metrics"].get(name)
        return row | {name: outcome.get(name) for name in last}


class FileTable(SweepTable):
    """A table that writes each row at once to the journal, and to the CSV unless that is locked.

    The journal lies beside it, with a line of JSON for what was asked and then one for each run.
    It holds exact types and the fingerprint, which the table cannot.
    """

    def __init__(self, plan: Plan, path: Path, *, resume: bool, overwrite: bool) -> None:
        super().__init__(plan)
        self._path, self._journal, self._metrics = path, journal_of(path), list[str]()
        self._head = {"format": _FORMAT, "version": _VERSION, **plan.fingerprint()}
        self._is_behind = False  # whether the last write to the CSV failed
        # Nothing is written before the first run is in, so a sweep that cannot start loses nothing.
        self._is_started = False
        if resume and overwrite:
            raise FootfallError("give --resume or --overwrite, not both")
        if resume and (path.exists() or self._journal.exists()):
            digest = self._read_journal().get("replaces")
            refusal = "is not this sweep's table; move it, and --resume writes the table afresh"
            check_replaceable(path, lambda it: _is_a_table(it) or _digest_of(it) == digest, refusal)
        else:
            refusal = "would be lost; give --resume to finish its sweep, or --overwrite"
            check_replaceable(path, lambda _: False, refusal, overwrite=overwrite)
        refusal = f"is no sweep's journal; {REMEDY}"
        check_replaceable(self._journal, _is_journal, refusal, overwrite=overwrite)
        # Any run might turn out to read somebody else's file, so that is replaced only at the end.
        if excerpt(path) and not _is_a_table(path):
            self._head["replaces"] = _digest_of(path)

    def add(self, index: int, outcome: TrialOutcome) -> None:
        super().add(index, outcome)
        if self._is_started:
            append(self._journal, _as_json_lines((index, outcome)))
        else:
            write_atomically(self._journal, _as_json_lines(self._head, *self.outcomes.items()))
        try:
            if "replaces" not in self._head:
                self._write_row(index)
        except FootfallError:
            self._is_behind = True  # Excel locks a file while it is open, so the sweep goes on
        self._is_started = True

    def close(self) -> None:
        try:
            if not self.is_abandoned:
                self._rewrite()
        except FootfallError as error:
            raise FootfallError(
                f"{error}. The finished runs are kept in {self._journal.name}: close any "
                "program that has the table open, such as Excel, then repeat the sweep with "
                "--resume and without --overwrite"
            ) from None

    def _read_journal(self) -> dict[str, Any]:
        """Take over the journal's runs, if they are of this same sweep, and return its head."""
        refusal = f"cannot resume {self._path}"
        try:
            head, *lines = self._journal.read_text("utf-8-sig", errors="replace").split("\n")
            recorded: dict[str, Any] = dict(json.loads(head))
        except (OSError, ValueError, TypeError):
            why = f"its {self._journal.name} is missing or damaged"
            raise FootfallError(f"{refusal}: {why}") from None
        recorded.setdefault("objects", self._head["objects"])  # the first journals had no digest
        for part, digest in self._head.items():
            if recorded.get(part) != digest:
                raise FootfallError(f"{refusal}: the {part} changed; --overwrite starts again")
        for line in lines:
            with suppress(ValueError, msgspec.ValidationError):  # then that run is done again
                index, outcome = msgspec.convert(json.loads(line), tuple[int, TrialOutcome])
                if 0 <= index < len(self.plan):
                    self.outcomes[index] = outcome
        return recorded

    def _write_row(self, index: int) -> None:
        has_columns = set(self.outcomes[index]["metrics"]) <= set(self._metrics)
        if self._is_behind:
            append(self._path, b"")  # a cheap way to fail while it is still locked
        if self._is_started and has_columns and not self._is_behind:
            append(self._path, _as_csv([self._row(index, self._metrics).values()]))
        else:
            self._rewrite()

    def _rewrite(self) -> None:
        """Write the whole table afresh, in order."""
        if rows := self.rows():
            self._metrics = self.metric_names()
            write_atomically(self._path, _as_csv([rows[0], *(row.values() for row in rows)]))
        self._is_behind = False


def _is_a_table(path: Path) -> bool:
    """Whether this is a sweep's CSV, even if a spreadsheet saved it with other separators."""
    return bool(_END_OF_HEADING.search(excerpt(path)))


def _digest_of(path: Path) -> str:
    return hashlib.sha256(excerpt(path)).hexdigest()


def _as_json_lines(*lines: object) -> bytes:
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def _as_csv(rows: Iterable[Iterable[Any]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(map(_as_csv_cell, row) for row in rows)
    return text.getvalue().encode(errors="replace")


def _as_csv_cell(value: Any) -> Any:
    value = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
    return kept_as_text(value) if isinstance(value, str) else value
