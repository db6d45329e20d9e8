"""Loads or compiles many kernels at once. numba compiles on one thread, so other processes help.

They are plain subprocesses, since a loky pool cannot be started by a daemonic process or one with
no stdout, and restarts a worker that grows by 300 MB.
"""

import importlib
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from footfall.systems.jit import compiler, kernel_cache
from footfall.systems.jit.compiled import BUILDS, Build
from footfall.systems.jit.workers import usable_cores

_MOST_PROCESSES = 4  # each takes about 500 MB
_BUILDS_PER_PROCESS = 4


def prepare(builds: Iterable[Build]) -> int:
    """Load these builds, and compile those that are not in the cache. Returns how many were not."""
    # Kernels of one package share callees, which each process has to translate only once.
    missing = sorted((each for each in builds if not each.load()), key=lambda each: each.name)
    if missing:
        compiler.require_jit()
        with compiler.compiling():
            with suppress(OSError):  # no help is to be had
                _compile_in_processes(missing)
            for build in missing:
                build.prepare()
    return len(missing)


@cache
def prepare_package(name: str) -> None:
    """Load or compile a feature's kernels in the call that first uses it, so that no tick does."""
    prepare(each for each in BUILDS if each.name.startswith(name))


def _compile_in_processes(builds: list[Build]) -> None:
    """Compile into the cache, here and in helper processes, given enough cores and builds."""
    count = min(usable_cores(), _MOST_PROCESSES, len(builds) // _BUILDS_PER_PROCESS)
    if count < 2 or kernel_cache.writable_root() is None or getattr(sys, "frozen", False):
        return
    with tempfile.TemporaryDirectory() as claims, ExitStack() as stack:
        helpers = []
        for number in range(1, count):
            last = len(builds) * (number + 1) // count
            rotated = builds[last:] + builds[:last]
            helpers.append(stack.enter_context(_start_helper(claims, rotated)))
            stack.callback(helpers[-1].kill)  # the cache is written whole, so this loses nothing
        _compile_unclaimed(claims, builds)
        for helper in helpers:
            helper.wait()


def _start_helper(claims: str, builds: list[Build]) -> "subprocess.Popen[bytes]":
    """Start a process that compiles these builds, from the last to the first."""
    command = [sys.executable, "-m", __name__, claims, *(each.name for each in reversed(builds))]
    paths = {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONSAFEPATH": "1"}
    folder, quiet = {"FOOTFALL_CACHE_DIR": str(kernel_cache.writable_root())}, subprocess.DEVNULL
    environment = os.environ | paths | folder
    return subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)


def _compile_unclaimed(claims: str, builds: Sequence[Build]) -> None:
    """Compile each build that has no file in the folder `claims`, claiming it first."""
    # The quick ones come last, so that all processes finish together.
    typical = statistics.median(build.argument_count for build in builds)
    for build in sorted(builds, key=lambda each: each.argument_count <= typical):
        with suppress(FileExistsError):  # another process has begun on it
            Path(claims, build.name).touch(exist_ok=False)
            build.prepare()


def _run_helper(claims: str, *names: str) -> None:
    """The main function of a helper process."""
    for name in names:
        importlib.import_module(name.rpartition(".")[0])
    by_name = {build.name: build for build in BUILDS}
    with compiler.compiling():
        _compile_unclaimed(claims, [by_name[name] for name in names])
        os._exit(0)  # someone is waiting, and freeing all that memory takes a second


if __name__ == "__main__":
    _run_helper(*sys.argv[1:])
