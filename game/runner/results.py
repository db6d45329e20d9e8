"""What a run reports: its result, in the types that JSON has, and the command that repeats it."""

import math
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np

from footfall.game.runner.definitions import Scenario
from footfall.game.runner.finding import BUILT_IN_PACKAGE

_IS_WINDOWS = sys.platform == "win32"
_NEEDS_NO_QUOTES = re.compile(r"[\w+=:./\\-]+")  # in both cmd and PowerShell


class Result(dict[str, Any]):
    """What `footfall run --json` prints. Its keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def jsonable(value: Any) -> Any:
    """`value` in the types that JSON has. What is not a finite number becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


def _command_name(scenario: Scenario) -> str:
    """What to type on the command line to get this scenario."""
    if scenario.function.__module__.startswith(f"{BUILT_IN_PACKAGE}."):
        return scenario.name
    file, here = scenario.file, Path.cwd()
    return f"{file.relative_to(here) if file.is_relative_to(here) else file}:{scenario.name}"


def command_words(
    scenario: Scenario, values: Mapping[str, Any], level: Sequence[str], options: Mapping[str, Any]
) -> list[str]:
    """What follows `footfall run` to get this same run. `level` is the words that choose that."""
    words = [_command_name(scenario), "--seed", str(options["seed"]), *level]
    for name in ("graph", "cell"):
        words += [f"--{name}", str(options[name])] if name in options else []
    for name, value in values.items():
        if value is not scenario.parameters[name].default:
            words += ["--set", f"{name}={jsonable(value)}"]
    return words


def footfall_command(*words: str) -> str:
    """A command line, quoted for the user to paste into this system's shell."""
    return " ".join(map(_for_windows if _IS_WINDOWS else shlex.quote, ("footfall", *words)))


def _for_windows(word: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    # `list2cmdline` quotes only a word with a space, but the shells also act on such as & and (.
    return subprocess.list2cmdline([f" {word}"]).replace(" ", "", 1)
