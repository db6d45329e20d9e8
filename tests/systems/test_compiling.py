"""Kernels are ready before they are needed, from a cache that serves any install."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from footfall.game.tools.cli import execute
from footfall.systems.jit import kernel_cache
from footfall.systems.navigation.graphs.union_find import merge_labels

ROOT = Path(__file__).parents[2]
SMALL = "footfall.systems.navigation.graphs.union_find.merge_labels"

BUSY_RUN = """
import shapely
from footfall.components import Hearing, Pedestrian, Vision
from footfall.game import Level, Simulation
from footfall.systems.jit.compiled import Build
import sys

level = Level(20, 10)
level.add_box((10, 4), (1, 8))
level.add_link((1, 1), (19, 9))
level.add_door("door", shapely.box(9.5, 8, 10.5, 10), open=True)
sim = Simulation(level, graph=GRAPH)
Build.load = Build.prepare = None  # from here on, wanting any other kernel is an error
crowd = sim.spawn_many(sim.random_points(270, radius=0.2), Pedestrian(), Vision(), Hearing())
crowd.go_to(shapely.box(18, 0, 20, 2))
sim.on("touched", lambda event: None)
sim.run(0.5)
sim.add_wall([(2, 2), (3, 2), (3, 3)])
sim.add_obstacle(shapely.box(5, 5, 6, 6))
sim.add_terrain(shapely.box(12, 0, 14, 10), 2, speed=0.5)
sim.door("door").close()
sim.noise((5, 8), 10)
imported = set(sys.modules)
crowd[:4].go_to((5, 2), formation="line")
assert set(sys.modules) == imported, set(sys.modules) - imported
sim.run(0.5)
"""


def python(code, folder=None, **environment):
    command = [sys.executable, "-c", code]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("graph", ["auto", "grid", "quadtree"])
def test_a_new_simulation_has_every_kernel_that_its_ticks_can_need(graph):
    assert python(f"GRAPH = {graph!r}" + BUSY_RUN).stderr == ""


def test_what_compile_prepares_serves_an_install_in_another_place(tmp_path, capsys):
    assert execute(["compile"]) == 0
    assert "kernels are ready" in capsys.readouterr().out
    for package in ("components", "game", "systems"):
        shutil.copytree(ROOT / package, tmp_path / "footfall" / package, copy_function=shutil.copy)
    shutil.copytree(
        kernel_cache.writable_root() / kernel_cache.relative_path(SMALL).parent,
        tmp_path / "cache" / kernel_cache.relative_path(SMALL).parent,
    )
    code = f"""
import sys
sys.meta_path[:] = [each for each in sys.meta_path if "editable" not in repr(each)]
import footfall.game
from footfall.systems.jit.compiled import BUILDS
assert footfall.game.__file__.startswith({str(tmp_path)!r})
assert all(each.load() for each in BUILDS if ".navigation." in each.name)
"""
    python(code, tmp_path, PYTHONPATH=str(tmp_path), FOOTFALL_CACHE_DIR=str(tmp_path / "cache"))


def test_a_damaged_file_in_the_cache_is_compiled_again_with_a_word_to_the_user(tmp_path):
    damaged = tmp_path / kernel_cache.relative_path(SMALL)
    damaged.parent.mkdir()
    damaged.write_bytes(b"x\x9c cut short")
    code = """
import numpy as np
from footfall.systems.jit import compiler
from footfall.systems.navigation.graphs.union_find import merge_labels
compiler.announce_without_terminal()
labels = np.arange(3, dtype=np.int32)
merge_labels(labels, np.int32([0]), np.int32([2]))
assert compiler.working_time() < compiler.time.perf_counter()
print(*labels)
"""
    done = python(code, FOOTFALL_CACHE_DIR=str(tmp_path))
    assert (done.stdout, done.stderr[:17]) == ("0 1 0\n", "Compiling kernels")
    assert damaged.stat().st_size > 100


@pytest.mark.parametrize("labels", [np.arange(8, dtype=np.int32)[::2], np.arange(4), [0, 1, 2, 3]])
def test_a_kernel_refuses_what_it_would_misread(labels):
    with pytest.raises(TypeError, match="takes"):
        merge_labels(labels, np.int32([0]), np.int32([1]))


def test_numbas_own_bounds_checks_reach_the_caller_from_an_inner_kernel(tmp_path):
    code = """
import numpy as np, pytest
from footfall.components.records import Ints
from footfall.systems.jit.compiled import entry, kernel
item = kernel(lambda values, index: values[index])
@entry
def read(values: Ints, index: int) -> int:
    return item(values, index)
print(pytest.raises(IndexError, read, np.arange(3), 3).typename)
"""
    done = python(code, NUMBA_BOUNDSCHECK="1", FOOTFALL_CACHE_DIR=str(tmp_path))
    assert done.stdout == "IndexError\n"
