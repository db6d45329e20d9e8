"""Finds a scenario by its name or file, and runs the script that defines it."""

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
from contextlib import suppress
from pathlib import Path

from footfall.components.errors import FootfallError, brief
from footfall.game.files import read_text
from footfall.game.runner.definitions import Scenario
from footfall.game.runner.imports import import_from
from footfall.systems.arguments import unknown

BUILT_IN_PACKAGE = "footfall.scenarios"
_NOT_ASCII = re.compile(rb"[\x80-\xff]")


def built_in_names() -> list[str]:
    modules = pkgutil.iter_modules(importlib.import_module(BUILT_IN_PACKAGE).__path__)
    return sorted(module.name for module in modules if not module.name.startswith("_"))


def find_scenario(spec: Scenario | str | os.PathLike[str]) -> Scenario:
    """The scenario for a built-in name, `file.py` or `file.py:function`."""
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
    """A script's text, in the encoding of its `# coding:` line if that fits, or else any."""
    text = read_text(path)
    with suppress(OSError, SyntaxError, UnicodeError, LookupError):
        # Unlike the interpreter, `tokenize` refuses first lines that are not valid UTF-8.
        lines = iter(_NOT_ASCII.sub(b"?", path.read_bytes()).splitlines(keepends=True))
        if (encoding := tokenize.detect_encoding(lines.__next__)[0]) != "utf-8":
            return path.read_text(encoding).removesuffix("\x1a")
    return text


def _compile(source: str, file: str) -> types.CodeType:
    """Compile a script so that errors quote these lines: Python might misread its file."""
    lines = io.StringIO(source).readlines()
    linecache.cache[file] = len(source), None, lines, file
    try:
        return compile(source, file, "exec", dont_inherit=True)
    except SyntaxError as error:
        error.text = linecache.getline(file, error.lineno or 0) or error.text
        raise


def _pick(module: types.ModuleType, name: str, where: str) -> Scenario:
    """The scenario with this name, or with none given, the module's only one."""
    found = {key: it for key, it in vars(module).items() if isinstance(it, Scenario)}
    if name:
        if name not in found:
            raise unknown(f"scenario in {where}:", name, found)
        return found[name]
    choices = [key for key, it in found.items() if it.function.__module__ == module.__name__]
    choices = choices or list(found)
    if not choices:
        raise FootfallError(f"{where} has no scenario; decorate a function with @scenario(...)")
    if len(choices) > 1:
        first = choices[0]
        raise FootfallError(
            f"{where} has several scenarios ({', '.join(choices)}); name one, as in {where}:{first}"
        )
    return found[choices[0]]
