"""`footfall info`, `edit` and `path`. The editor is imported only once OpenGL is ready."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from footfall.components.body import MAX_RADIUS
from footfall.components.errors import FootfallError, number
from footfall.components.level_parts import LevelDoor, Link
from footfall.game.levels.base import LoadReport
from footfall.game.levels.formats.text_grids import read_queries
from footfall.game.levels.level import Level
from footfall.game.pathfinder import Pathfinder, planner_of
from footfall.game.runner.runs import jsonable
from footfall.game.simulation import Simulation
from footfall.game.tools.cli import options
from footfall.game.tools.cli.options import LevelOptions, option, with_option_group
from footfall.game.tools.cli.output import say, show_table, warn
from footfall.game.tools.editor.document import NEW_SIZE, Document, is_free
from footfall.game.tools.viewer import display
from footfall.systems.jit.compiler import working_time
from footfall.systems.navigation.graphs.model import GraphKind
from footfall.systems.spatial.outlines import polygons_of

_MOST_NAMES = 12
_SIZE_HELP = "The size of a new level, in metres.  [default: {:g},{:g}]".format(*NEW_SIZE)
_Goal = Annotated[str | None, option("--to X,Y", "The goal: a point, or a marker's name.")]
_Queries = list[tuple[Any, Any]]  # starts and goals
_LINES_SHOWN = 10
_RANDOM_QUERIES = 100
_FIGURES = "{graph}|{nodes:,}|{build_ms:,.1f} ms|{memory_mb:,.2f} MB|{query_us:,.0f} µs"
_OTHER_MAP = "the query is for a {} × {} map, but this one is {:g} × {:g}"
_HEADINGS = ("Graph", "Nodes", "Build", "Memory", "Query", "Found", "Route length")


@with_option_group
def info(level: options.LevelFile, given: LevelOptions, as_json: options.AsJson = False) -> None:
    """Say what was read from a level file."""
    loaded = given.load(level)
    source = loaded.source or LoadReport("")
    keyed: list[LevelDoor | Link] = [*loaded.doors.values(), *loaded.links]
    facts: dict[str, Any] = {
        "format": source.format,
        "size": [loaded.width, loaded.height],
        "origin": list(loaded.bounds[:2]),
        "walls": len(loaded.walls),
        "walls_from": list(source.walls),
        "walkable": round(loaded.walkable.area, 3),
        "areas": len(polygons_of(loaded.walkable)),
        "doors": list(loaded.doors),
        "markers": list(loaded.markers),
        **{part: len(getattr(loaded, part)) for part in ("terrain", "links", "waypoints", "rooms")},
        "keys": _distinct(part.key for part in keyed),
        "terrain_names": _distinct(patch.name for patch in loaded.terrain),
        "objects": len(loaded.objects),
        "left_out": list(source.left_out),
        "notes": list(dict.fromkeys(source.notes)),
    }
    if as_json:
        print(json.dumps(facts))
        return
    shown = {key: _abridged(it) if isinstance(it, list) else it for key, it in facts.items()}
    shown["size"] = f"{loaded.width:g} × {loaded.height:g} m"
    shown["walkable"] = f"{loaded.walkable.area:,.1f} m²"
    shown["origin"] = ", ".join(f"{each:.10g}" for each in loaded.bounds[:2])
    shown["notes"] = "\n".join(dict.fromkeys(source.notes))
    if source.walls_were_guessed:
        shown["walls_from"] += " (by their obvious names; --walls chooses others)"
    keys = [key for key in shown if shown[key] or key in ("walls", "areas", "markers")]
    show_table((key.replace("_", " ").capitalize(), shown[key] or "none") for key in keys)


def _distinct(names: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))


def _abridged(values: list[object]) -> str:
    more = f", and {len(values) - _MOST_NAMES} more" if len(values) > _MOST_NAMES else ""
    return ", ".join(map(str, values[:_MOST_NAMES])) + more


@with_option_group
def edit(
    level: options.LevelFile,
    given: LevelOptions,
    size: Annotated[str | None, option("W,H", _SIZE_HELP)] = None,
    radius: Annotated[float, option("M", "The body that graphs and test paths are for.")] = 0.3,
    cell: options.Cell = None,
) -> None:
    """Edit a level in a window, or start a new .json one. H lists the keys."""
    radius = number(radius, "--radius", least=0, most=MAX_RADIUS)
    if is_free(level):
        if given.says_how_to_read:
            raise FootfallError(
                f"{level}: no such file; a new level takes no --scale, --walls or --name"
            )
        width, height = NEW_SIZE if size is None else options.read_sides(size, "W,H, such as 40,25")
        document = Document.new(level, (width, height))
    elif size is not None:
        raise FootfallError(f"{level} exists already; --size is only for a new level")
    else:
        document = Document(given.open(level), level)
    display.prepare(window=True)
    from footfall.game.tools.editor.window import Editor

    try:
        Editor(document, radius, cell).show()
    except BaseException:  # Ctrl+C too
        if document.is_modified:
            warn(f"The unsaved changes are in {document.save_copy()}")
        raise
    if document.path != level:  # a save on closing leaves no status line to say so
        say(f"Saved to {document.path}; {level} is unchanged")


@with_option_group
def path(
    level: options.LevelFile,
    given: LevelOptions,
    start: Annotated[str | None, option("--from X,Y", "The start.")] = None,
    goal: _Goal = None,
    scen: Annotated[Path | None, option("FILE", "Check a Moving AI query file.")] = None,
    graph: options.Graph = None,
    radius: Annotated[float | None, option("M", "The body's radius.  [default: 0.3]")] = None,
    cell: options.Cell = None,
    partial: Annotated[bool, option("--partial", "Get as near as possible.")] = False,
    compare: Annotated[bool, option("--compare", "Tabulate every graph kind.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Find one path, compare the graph kinds, or check the queries of a Moving AI benchmark."""
    if scen is not None:
        if {start, goal, radius, cell, given.scale} != {None} or graph not in (None, "grid"):
            raise FootfallError(
                "--scen checks its own queries on the grid at radius 0; drop the other options"
            )
        _check_moving_ai(Level.load(level), scen, as_json)
        return
    if (start is None or goal is None) and not (compare and start is goal):
        raise FootfallError("give both --from X,Y and --to X,Y, or --compare, or --scen FILE")
    loaded, size = given.open(level), 0.3 if radius is None else radius
    if start is None or goal is None:
        sim = Simulation(loaded)
        ends = [sim.random_points(1, radius=size)[0] for _ in range(2 * _RANDOM_QUERIES)]
        _compare_graphs(loaded, list(zip(ends[::2], ends[1::2], strict=True)), size, cell, as_json)
        return
    origin = options.read_xy(start, "--from")
    names = {*loaded.markers, *(patch.name for patch in loaded.terrain)}
    place = goal if goal in names else options.read_xy(goal, "--to")
    if compare:
        _compare_graphs(loaded, [(origin, place)], size, cell, as_json)
        return
    finder = Pathfinder(loaded, graph or "auto", size, cell=cell)
    found = finder.find(origin, place, partial=partial)
    if as_json:
        print(json.dumps(jsonable({name: getattr(found, name) for name in found.__slots__})))
        return
    rows = [("Status", found.status + (f": {found.reason}" if found.reason else ""))]
    if len(found.points):
        points = " ".join(f"{x:.3f},{y:.3f}" for x, y in found.points)
        rows.append(("Length", f"{found.length:.3f} m"))
        rows += [("Cost", f"{found.cost:.3f}"), ("Points", points)]
    show_table([*rows, ("Expanded", f"{found.expanded:,} of {finder.node_count:,} nodes")])


def _check_moving_ai(level: Level, file: Path, as_json: bool) -> None:
    queries = read_queries(file)
    for query in queries:
        if query.map_size != (level.width, level.height):
            wrong_size = _OTHER_MAP.format(*query.map_size, level.width, level.height)
            raise FootfallError(f"{file}: line {query.line}: {wrong_size}")
    finder = Pathfinder(level, "grid", radius=0, cell=1)
    valid = [q for q in queries if None not in (finder.area_at(q.start), finder.area_at(q.goal))]
    skipped = sorted({query.line for query in queries} - {query.line for query in valid})
    finder.find_many([], [])  # loads the kernel, which is no part of the time for a query
    began = working_time()
    paths = finder.find_many([q.start for q in valid], [q.goal for q in valid], smooth=False)
    microseconds = 1e6 * (working_time() - began) / max(len(valid), 1)
    answers = zip(valid, paths, strict=True)
    wrong = [(q, p) for q, p in answers if not abs(p.length - q.length) <= q.tolerance]
    matched = len(valid) - len(wrong)
    if as_json:
        print(json.dumps({"queries": len(queries), "matched": matched, "skipped": len(skipped)}))
    else:
        pace = f"{microseconds:.0f} µs each"
        say(f"{matched} of {len(valid)} valid queries match the published length ({pace})")
        if skipped:
            more = ", ..." if len(skipped) > _LINES_SHOWN else ""
            lines = ", ".join(map(str, skipped[:_LINES_SHOWN])) + more
            say(f"{len(skipped)} skipped, for starting or ending on a blocked cell: lines {lines}")
        for query, found in wrong[:_LINES_SHOWN]:
            say(f"line {query.line}: found {found.length:.4f}, but {query.length:.4f} is published")
    if wrong:
        raise typer.Exit(1)


def _compare_graphs(
    level: Level, queries: _Queries, radius: float, cell: float | None, as_json: bool
) -> None:
    """Tabulate each kind of graph. Lengths are means over the queries that all kinds found."""
    rows, lengths, skipped = [], [], {}
    for kind in GraphKind:
        try:
            row, found = _measure_graph(level, kind, queries, radius, cell)
            rows.append(row)
            lengths.append(found)
        except FootfallError as error:
            if kind == GraphKind.AUTO:
                raise
            skipped[kind.value] = str(error)
    table = np.array(lengths)
    common = np.isfinite(table[np.isfinite(table).any(axis=1)]).all(axis=0)
    for row, found in zip(rows, table[:, common], strict=True):
        row["length"] = float(found.mean()) if row["found"] and len(found) else None
    if as_json:
        print(json.dumps({"queries": len(queries), "graphs": rows, "skipped": skipped}))
        return
    show_table((_format_row(row, len(queries)) for row in rows), _HEADINGS)
    for name, why in skipped.items():
        say(f"{name}: {why}")


def _measure_graph(
    level: Level, kind: GraphKind, queries: _Queries, radius: float, cell: float | None
) -> tuple[dict[str, Any], list[float]]:
    """Time one kind of graph on the queries. Returns its row, and each path's length."""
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
        "memory_mb": _bytes_in(planner_of(finder).view.graph()) / 1e6,
        "found": sum(path.status == "found" for path in paths),
    }
    return row, [path.length for path in paths]


def _bytes_in(value: Any) -> int:
    """The size of the arrays in a tuple, however deeply nested."""
    return sum(map(_bytes_in, value)) if isinstance(value, tuple) else getattr(value, "nbytes", 0)


def _format_row(row: dict[str, Any], queries: int) -> list[str]:
    length = "-" if row["length"] is None else f"{row['length']:.2f} m"
    return [*_FIGURES.format(**row).split("|"), f"{row['found']} of {queries}", length]
