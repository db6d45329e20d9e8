"""Finds a scenario by its name or file, and runs its script and the user's modules afresh.

Python imports a name once, so it would go on using a module that has since been edited, or one
that lies beside another script.
"""

import hashlib
import importlib
import inspect
import io
import linecache
import os
import pkgutil
import re
import sys
import sysconfig
import tokenize
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeAlias

from footfall.components.errors import FootfallError, brief
from footfall.game.files import read_text
from footfall.game.runner.definitions import Scenario
from footfall.systems.arguments import unknown

ScenarioSource: TypeAlias = Scenario | str | os.PathLike[str]

BUILT_IN_PACKAGE = "footfall.scenarios"
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_script_folders: set[Path] = set()


def built_in_names() -> list[str]:
    modules = pkgutil.iter_modules(importlib.import_module(BUILT_IN_PACKAGE).__path__)
    return sorted(module.name for module in modules if not module.name.startswith("_"))


def find_scenario(spec: ScenarioSource) -> Scenario:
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


def load_script(path: Path) -> ModuleType:
    """Run a script afresh. As when Python runs one, it can import the modules beside it."""
    source, file = _read_source(path), path.absolute()
    module = ModuleType(f"footfall_script_{hashlib.sha256(bytes(file)).hexdigest()[:12]}")
    module.__file__ = str(file)
    import_from(file.parent)
    sys.modules[module.__name__] = module  # dataclasses look their module up here
    # Errors must quote these lines, since Python might misread the file.
    linecache.cache[str(file)] = len(source), None, io.StringIO(source).readlines(), str(file)
    try:
        code = compile(source, file, "exec", dont_inherit=True)
    except SyntaxError as error:
        error.text = linecache.getline(str(file), error.lineno or 0) or error.text
        raise
    exec(code, vars(module))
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


def _pick(module: ModuleType, name: str, where: str) -> Scenario:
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
        advice = f"name one, as in {where}:{choices[0]}"
        raise FootfallError(f"{where} has several scenarios ({', '.join(choices)}); {advice}")
    return found[choices[0]]


def import_from(folder: Path) -> None:
    """Put a script's folder first. Another script's modules give way if any name clashes."""
    _script_folders.add(folder)
    files = _own_files()
    for other in _script_folders - {folder}:
        theirs = {_package_of(name) for name, file in files.items() if _is_in(other, name, file)}
        if any(PathFinder.find_spec(package, [str(folder)]) for package in theirs):
            _unload(theirs)
    sys.path[:] = [str(folder), *(each for each in sys.path if each != str(folder))]


@contextmanager
def importing_afresh() -> Iterator[None]:
    """From here on, the user's modules are run again from their source as they are imported.

    After an error the old ones are put back, since the run that uses them goes on.
    """
    if _SourceFinder not in sys.meta_path:
        sys.meta_path.insert(0, _SourceFinder)
    modules, lines = _unload(_own_packages()), linecache.cache.copy()
    linecache.clearcache()
    importlib.invalidate_caches()  # or a file made a moment ago may be missed
    try:
        yield
    except BaseException:
        _unload(_own_packages())
        sys.modules.update(modules)
        linecache.cache.update(lines)
        raise


class _SourceLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Compile the source. Cached bytecode goes by size and whole seconds, and hides edits."""
        return self.source_to_code(self.get_data(self.path), self.path)


class _SourceFinder:
    """Finds what Python's other finders do, but has the user's modules read from their source."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        others = [each for each in sys.meta_path if each is not _SourceFinder]
        found = (it.find_spec(name, path, target) for it in others if hasattr(it, "find_spec"))
        spec = next(filter(None, found), None)
        if spec and type(spec.loader) is SourceFileLoader and _is_own(name, spec.loader.path):
            spec.loader = _SourceLoader(name, spec.loader.path)
        return spec


def _unload(packages: set[str]) -> dict[str, ModuleType]:
    """Take packages out of `sys.modules`, but for machine code, which cannot be loaded twice."""
    names = [name for name in list(sys.modules) if _package_of(name) in packages]
    return {name: sys.modules.pop(name) for name in names if not _is_compiled(_file_of(name))}


def _own_packages() -> set[str]:
    """The user's packages. One with machine code is a library, unless it lies beside a script."""
    files = _own_files()
    compiled = [it for it in files.items() if _is_compiled(it[1])]
    libraries = [it[0] for it in compiled if not any(_is_in(each, *it) for each in _script_folders)]
    return set(map(_package_of, files)) - set(map(_package_of, libraries))


def _own_files() -> dict[str, str]:
    known = _preloaded_packages()
    files = {name: _file_of(name) for name in list(sys.modules) if _package_of(name) not in known}
    return {name: file for name, file in files.items() if file and _is_own(name, file)}


def _is_own(name: str, file: str) -> bool:
    is_installed = os.path.abspath(file).startswith(_library_folders(tuple(sys.path)))
    return not is_installed and _package_of(name) not in _preloaded_packages()


@cache
def _preloaded_packages() -> set[str]:
    """The packages loaded before any script, which the running program holds on to."""
    return set(map(_package_of, list(sys.modules)))


@cache
def _library_folders(search_path: tuple[str, ...]) -> tuple[str, ...]:
    """Python's own folder, and those that packages have been installed into, wherever they lie."""
    others = {Path(os.path.abspath(each)) for each in search_path} - _script_folders
    filled = [it for it in others if it.name.endswith("-packages") or any(it.glob("*.dist-info"))]
    return tuple(os.path.join(each, "") for each in (Path(sysconfig.get_path("stdlib")), *filled))


def _file_of(name: str) -> str:
    """A loaded module's file, read without waking one that loads itself on first use."""
    file = inspect.getattr_static(sys.modules.get(name), "__file__", None)
    return file if isinstance(file, str) else ""


def _is_in(folder: Path, name: str, file: str) -> bool:
    """Whether the module was found in this folder."""
    start = os.path.join(folder, _package_of(name))
    return file.startswith((f"{start}.", f"{start}{os.sep}"))


def _is_compiled(file: str) -> bool:
    return file.endswith(tuple(EXTENSION_SUFFIXES))


def _package_of(name: str) -> str:
    return name.partition(".")[0]
