"""Scenarios on the command line: finding one by its name or file, and naming one."""

import hashlib
import importlib
import io
import linecache
import os
import pkgutil
import re
import sys
import tokenize
import types
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from footfall.components.errors import FootfallError, brief
from footfall.game.files import read_text
from footfall.game.runner.definitions import Scenario
from footfall.game.runner.imports import import_from
from footfall.game.runner.results import jsonable
from footfall.systems.arguments import unknown

BUILT_IN_PACKAGE = "footfall.scenarios"
_NOT_ASCII = re.compile(rb"[\x80-\xff]")


def built_in_names() -> list[str]:
    modules = pkgutil.iter_modules(importlib.import_module(BUILT_IN_PACKAGE).__path__)
    return sorted(module.name for module in modules if not module.name.startswith("_"))


def find_scenario(spec: Scenario | str | os.PathLike[str]) -> Scenario:
    """From a built-in name, `file.py` or `file.py:function`."""
    if isinstance(spec, Scenario):
        return spec
    if not isinstance(spec, str | os.PathLike):
        raise FootfallError(f"{brief(spec)} is not a scenario; decorate it with @scenario(...)")
    text = os.fspath(spec)
    file, _, name = text.rpartition(":")
    if not file.lower().endswith(".py"):
        file, name = text, ""
    if file.lower().endswith(".py"):
        return _pick(load_script(Path(file)), name, file)
    if text not in built_in_names():
        raise unknown("scenario", text, [*built_in_names(), "FILE.py"])
    return _pick(importlib.import_module(f"{BUILT_IN_PACKAGE}.{text}"), text, text)


def _spec_of(scenario: Scenario) -> str:
    """What to type on the command line to get this scenario."""
    if scenario.function.__module__.startswith(f"{BUILT_IN_PACKAGE}."):
        return scenario.name
    file, here = scenario.file, Path.cwd()
    return f"{file.relative_to(here) if file.is_relative_to(here) else file}:{scenario.name}"


def command_words(
    scenario: Scenario,
    values: Mapping[str, Any],
    seed: int,
    level_words: Sequence[str],
    options: Mapping[str, Any],
) -> list[str]:
    """What follows `footfall run` or `footfall watch` to get this same run."""
    words = [_spec_of(scenario), "--seed", str(seed), *level_words]
    for name in ("graph", "cell"):
        words += [f"--{name}", str(options[name])] if name in options else []
    for name, value in values.items():
        if value is not scenario.parameters[name].default:
            words += ["--set", f"{name}={jsonable(value)}"]
    return words


def load_script(path: Path) -> types.ModuleType:
    """Run a script afresh. As when Python runs one, it can import the modules beside it."""
    source, file = _read_source(path), path.absolute()
    module = types.ModuleType(f"footfall_script_{hashlib.sha256(bytes(file)).hexdigest()[:12]}")
    module.__file__ = str(file)
    import_from(file.parent)
    sys.modules[module.__name__] = module  # dataclasses look their module up here
    exec(_compile(source, str(file)), vars(module))
    return module


def _read_source(path: Path) -> str:
    """In the encoding that its `# coding:` line names, if that fits; otherwise as any text."""
    text = read_text(path)
    with suppress(OSError, SyntaxError, UnicodeError, LookupError):
        # Unlike the interpreter, `tokenize` refuses first lines that are not valid UTF-8.
        lines = iter(_NOT_ASCII.sub(b"?", path.read_bytes()).splitlines(keepends=True))
        if (encoding := tokenize.detect_encoding(lines.__next__)[0]) != "utf-8":
            return path.read_text(encoding).removesuffix("\x1a")
    return text


def _compile(source: str, file: str) -> types.CodeType:
    """Errors quote these lines, since Python would reread the file and might misread it."""
    lines = io.StringIO(source).readlines()
    linecache.cache[file] = len(source), None, lines, file
    try:
        return compile(source, file, "exec", dont_inherit=True)
    except SyntaxError as error:
        error.text = linecache.getline(file, error.lineno or 0) or error.text
        raise


def _pick(module: types.ModuleType, name: str, where: str) -> Scenario:
    found = {key: value for key, value in vars(module).items() if isinstance(value, Scenario)}
    if name:
        if name not in found:
            raise unknown(f"scenario in {where}:", name, found)
        return found[name]
    own = {
        key: value for key, value in found.items() if value.function.__module__ == module.__name__
    }
    choices = own or found
    if not choices:
        raise FootfallError(f"{where} has no scenario; decorate a function with @scenario(...)")
    if len(choices) > 1:
        first = next(iter(choices))
        raise FootfallError(
            f"{where} has several scenarios ({', '.join(choices)}); name one, as in {where}:{first}"
        )
    return next(iter(choices.values()))
