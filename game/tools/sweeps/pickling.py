"""Packs a run, the user's code included, for a worker that may not have any of their files."""

import inspect
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType

import cloudpickle

from footfall.components.errors import FootfallError
from footfall.game.runner.definitions import Scenario
from footfall.game.tools.sweeps.trials import Trial

_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


def own_modules(scenario: Scenario) -> list[ModuleType]:
    """The scenario's module, and those in or below its folder that it uses, however deeply."""
    found = [module] if (module := sys.modules.get(scenario.function.__module__)) else []
    for module in found:  # which grows
        for value in list(vars(module).values()):
            name = (
                value.__name__
                if isinstance(value, ModuleType)
                else getattr(value, "__module__", None)
            )
            used = sys.modules.get(name) if isinstance(name, str) else None
            if used is not None and used not in found and _is_beside(used, scenario.file.parent):
                found.append(used)
    return [module for module in found if not module.__name__.startswith("footfall.")]


def own_sources(scenario: Scenario) -> list[str]:
    files = [scenario.file, *(Path(module.__file__ or "") for module in own_modules(scenario)[1:])]
    if not scenario.file.is_file():  # it was typed into a notebook or a shell
        return [scenario.function.__code__.co_code.hex(), *_source_of(scenario)]
    return [file.read_bytes().hex() for file in files]


def _source_of(scenario: Scenario) -> list[str]:
    try:
        return [inspect.getsource(scenario.function)]
    except OSError:
        return []


def _is_beside(module: ModuleType, folder: Path) -> bool:
    file = getattr(module, "__file__", None)
    if file is None or not file.endswith(".py") or module.__name__.startswith("footfall."):
        return False
    path = Path(file).absolute()
    return path.is_relative_to(folder) and not any(map(path.is_relative_to, _INSTALLED))


def pack(trial: Trial, modules: list[ModuleType]) -> bytes:
    with ExitStack() as stack:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return bytes(cloudpickle.dumps(trial))
        except Exception as error:
            raise FootfallError(
                f"the scenario cannot be sent to other processes: {error}"
            ) from None
