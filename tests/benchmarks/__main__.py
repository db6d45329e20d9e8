"""Runs the benchmarks: `python -m tests.benchmarks [NAME ...]`. Run nothing else meanwhile."""

import importlib
import pkgutil
import sys

from tests import benchmarks
from tests.benchmarks.harness import BENCHMARKS, SkipError

for module in pkgutil.walk_packages(benchmarks.__path__, f"{benchmarks.__name__}."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)

names = sys.argv[1:] or list(BENCHMARKS)
if unknown := set(names) - set(BENCHMARKS):
    sys.exit(f"unknown benchmark {min(unknown)!r}; choose from: {', '.join(BENCHMARKS)}")
for name in names:
    print(f"{name}: {BENCHMARKS[name].__doc__}", flush=True)
    try:
        BENCHMARKS[name]()
    except (SkipError, ModuleNotFoundError) as reason:
        print(f"  skipped: {reason}")
