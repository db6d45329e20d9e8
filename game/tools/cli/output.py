"""Writing to the terminal. Results go to standard output, and everything else to standard error."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

# Markup is off, so that names with brackets in them are shown as they are.
_console = partial(Console, markup=False, highlight=False, emoji=False)


def say(text: str) -> None:
    _console(stderr=False).print(text, soft_wrap=True)


def warn(text: str) -> None:
    _console(stderr=True).print(text, soft_wrap=True)


def show_table(rows: Iterable[Iterable[object]], headings: Iterable[str] = ()) -> None:
    names, cells = list(headings), [[Text(str(cell)) for cell in row] for row in rows]
    table = Table(box=None, show_header=bool(names), pad_edge=False)
    for name in names or [""] * len(cells[0]):
        table.add_column(Text(name), overflow="fold")
    for row in cells:
        table.add_row(*row)
    console = _console(stderr=False)
    if not console.is_terminal:
        console.width = 200
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar on a terminal, and nothing in a log. Yields the function that advances it."""
    console = _console(stderr=True)
    title = TextColumn("{task.description}", markup=False)
    columns = title, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    new_bar = partial(Progress, console=console, transient=True, redirect_stdout=False)
    with new_bar(*columns, disable=not console.is_terminal) as bar:
        yield partial(bar.advance, bar.add_task(label, total=total))
