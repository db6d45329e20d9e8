"""`footfall path --compare`: the same queries on every kind of graph."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from footfall.components.errors import FootfallError
from footfall.game.levels.level import Level
from footfall.game.pathfinder import Path, Pathfinder
from footfall.game.simulation import Simulation
from footfall.game.tools.cli.output import say, show_table
from footfall.systems.jit.waiting import working_time
from footfall.systems.navigation.graphs.model import GraphKind

_RANDOM_QUERIES = 100
_HEADINGS = ("Graph", "Nodes", "Build", "Memory", "Query", "Found", "Route length")


def compare_graphs(
    level: Level,
    queries: Sequence[tuple[Any, Any]] | None,
    radius: float,
    cell: float | None,
    as_json: bool,
) -> None:
    """Without queries, seeded random ones are used. Lengths are over those that all kinds found."""
    if queries is None:
        sim = Simulation(level)
        ends = [sim.random_points(1, radius=radius)[0] for _ in range(2 * _RANDOM_QUERIES)]
        queries = list(zip(ends[::2], ends[1::2], strict=True))
    rows, lengths, skipped = [], [], {}
    for kind in GraphKind:
        try:
            row, paths = _measure(level, kind, queries, radius, cell)
        except FootfallError as error:
            if kind == GraphKind.AUTO:
                raise
            skipped[kind.value] = str(error)
        else:
            rows.append(row)
            lengths.append([path.length for path in paths])
    table = np.array(lengths)
    common = np.isfinite(table[np.isfinite(table).any(axis=1)]).all(axis=0)
    for row, found in zip(rows, table[:, common], strict=True):
        row["length"] = float(found.mean()) if row["found"] and len(found) else None
    if as_json:
        print(json.dumps({"queries": len(queries), "graphs": rows, "skipped": skipped}))
        return
    show_table((_cells(row, len(queries)) for row in rows), _HEADINGS)
    for name, why in skipped.items():
        say(f"{name}: {why}")


def _measure(
    level: Level,
    kind: GraphKind,
    queries: Sequence[tuple[Any, Any]],
    radius: float,
    cell: float | None,
) -> tuple[dict[str, Any], list[Path]]:
    if kind in (GraphKind.WAYPOINTS, GraphKind.ROOMS) and not getattr(level, kind):
        raise FootfallError("none are painted on this level; `footfall edit` paints them")
    Pathfinder(Level(2, 2), kind).find((1, 1), (1, 1))  # loading kernels is no part of the times
    began = working_time()
    finder = Pathfinder(level, kind, radius, cell=cell)
    built = working_time()
    paths = [finder.find(start, goal) for start, goal in queries]
    row = {
        "graph": kind.value,
        "query_us": 1e6 * (working_time() - built) / len(queries),
        "build_ms": 1000 * (built - began),
        "nodes": finder.node_count,
        "memory_mb": _bytes_in(finder._planner.view.graph()) / 1e6,
        "found": sum(path.status == "found" for path in paths),
    }
    return row, paths


def _bytes_in(value: object) -> int:
    return (
        sum(map(_bytes_in, value)) if isinstance(value, tuple) else int(getattr(value, "nbytes", 0))
    )


def _cells(row: dict[str, Any], queries: int) -> list[str]:
    length = "-" if row["length"] is None else f"{row['length']:.2f} m"
    figures = "{graph}|{nodes:,}|{build_ms:,.1f} ms|{memory_mb:,.2f} MB|{query_us:,.0f} µs".format(
        **row
    )
    return [*figures.split("|"), f"{row['found']} of {queries}", length]
