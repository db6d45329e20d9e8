"""The `footfall` command. It exits with 1 for a failed scenario, and 2 for bad input."""

import gc
import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from footfall.components.errors import FootfallError
from footfall.game import tracebacks
from footfall.game.scripts.awaiting import ScriptError
from footfall.game.tools.cli import levels, recordings, render, run, sweep
from footfall.game.tools.cli.output import say, warn
from footfall.systems.jit.compiler import announce_without_terminal

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (run.run, run.watch, recordings.replay, render.render, recordings.export):
    app.command()(command)
for command in (levels.edit, levels.info, levels.path, sweep.sweep):
    app.command()(command)
app.command("list")(run.list_scenarios)
app.command("new")(run.new)
app.command("compile")(run.compile_kernels)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Simulate agents that walk, see and hear on a 2D level."""
    if context.invoked_subcommand is None:
        say(f"footfall {version('footfall')}" if show_version else context.get_help())


def execute(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        return int(app(arguments, prog_name="footfall", standalone_mode=False) or 0)
    except ScriptError as error:
        warn(tracebacks.describe(error))
        return FAILED
    except FootfallError as error:
        frames = tracebacks.users_frames(error)
        where = f"{frames[-1].filename}:{frames[-1].lineno}: " if frames else ""
        warn(" ".join(["error:", f"{where}{error}", *getattr(error, "__notes__", ())]))
        return BAD_INPUT
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except Exception as error:
        if hasattr(error, "format_message"):  # typer does not export its usage error
            warn(f"error: {error.format_message()}")
            return BAD_INPUT
        warn(tracebacks.describe(error))
        return FAILED


def main() -> None:
    gc.freeze()  # spares the collector, above all at exit, the many objects that importing made
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # not every terminal can show every name
    announce_without_terminal()
    sys.exit(execute(sys.argv[1:]))
