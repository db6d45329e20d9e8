"""Whatever changes a kernel's machine code changes its place in the cache."""

import compileall
import shutil
import zlib
from pathlib import Path

import pytest

from footfall.systems.jit import kernel_cache
from tests.systems.test_compiling import ROOT, SMALL, python

IMPORT = """
import os, sys
if copy := os.environ.get("COPY"):
    sys.meta_path[:] = [each for each in sys.meta_path if "editable" not in repr(each)]
    sys.path.insert(0, copy)
import numpy as np
from footfall.components.errors import FootfallError
from footfall.systems.jit import kernel_cache
from footfall.systems.navigation.graphs.union_find import merge_labels
"""
PRINT_KEY = f"print(kernel_cache.relative_path({SMALL!r}))\n"
CALL = """
try:
    merge_labels(np.arange(3, dtype=np.int32), np.int32([0]), np.int32([2]))
except FootfallError as error:
    print(error)
"""
EDITED = Path("footfall/systems/navigation/graphs/union_find.py")


def key(folder=None, **environment):
    return python(IMPORT + PRINT_KEY, folder, **environment).stdout.strip()


def usual_key():
    return str(kernel_cache.relative_path(SMALL))


def install(folder):
    for package in ("components", "systems"):
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / package, folder / "footfall" / package, ignore=skipped)
    return folder


@pytest.mark.parametrize(
    "setting",
    [
        "NUMBA_OPT=1",
        "NUMBA_BOUNDSCHECK=1",
        "NUMBA_DEBUGINFO=1",
        "LLVMLITE_ENABLE_IR_LAYER_TYPED_POINTERS=0",
    ],
)
def test_a_compiler_setting_changes_the_key(setting):
    assert key(**dict([setting.split("=")])) != usual_key()


def test_a_setting_in_numbas_file_changes_the_key(tmp_path):
    (tmp_path / ".numba_config.yaml").write_text("boundscheck: 1")
    assert key(tmp_path) != usual_key()


def test_threads_and_folders_leave_the_key_alone(tmp_path):
    assert key(NUMBA_NUM_THREADS="7", NUMBA_CACHE_DIR=str(tmp_path)) == usual_key()


def test_footfalls_version_changes_the_key(tmp_path):
    (found_first := tmp_path / "footfall-99.dist-info").mkdir()
    (found_first / "METADATA").write_text("Name: footfall\nVersion: 99\n")
    assert key(tmp_path) != usual_key()


@pytest.mark.parametrize("zipped", [False, True])
def test_installs_without_sources_are_told_apart_by_their_code(tmp_path, zipped):
    keys = set()
    for name, addition in (("one", ""), ("two", "LIMIT = 2\n")):
        folder = install(tmp_path / name)
        (folder / EDITED).write_text((folder / EDITED).read_text() + addition)
        compileall.compile_dir(folder, ddir="", quiet=1, legacy=True)
        for source in folder.rglob("*.py"):
            source.unlink()
        place = shutil.make_archive(folder, "zip", folder) if zipped else str(folder)
        keys.add(key(tmp_path, COPY=place))
    assert len(keys) == 2


def test_the_key_is_that_of_the_code_that_was_imported(tmp_path):
    edit = f"open({str(EDITED)!r}, 'a').write('LIMIT = 2')\n"
    done = python(IMPORT + edit + PRINT_KEY, install(tmp_path), COPY=str(tmp_path))
    assert done.stdout.strip() == usual_key() != key(tmp_path, COPY=str(tmp_path))


def test_a_setting_changed_after_import_puts_no_other_code_under_the_key(tmp_path):
    change = "import numba, os; os.environ['NUMBA_BOUNDSCHECK'] = '1'\n"
    python(IMPORT + CALL, FOOTFALL_CACHE_DIR=str(tmp_path / "plain"))
    program = IMPORT + change + CALL + "assert numba.config.BOUNDSCHECK == 1"
    python(program, FOOTFALL_CACHE_DIR=str(tmp_path / "changed"))
    plain, changed = (tmp_path / name / usual_key() for name in ("plain", "changed"))
    assert plain.read_bytes() == changed.read_bytes()


def test_disabling_the_jit_is_named_as_the_cause_if_anything_has_to_be_compiled(tmp_path):
    cache = {"FOOTFALL_CACHE_DIR": str(tmp_path)}
    command = "from footfall.game.tools.cli import execute; assert execute(['run', 'heist']) == 2\n"
    refused = python(command + IMPORT + CALL, NUMBA_DISABLE_JIT="1", **cache)
    assert refused.stderr.startswith("error: NUMBA_DISABLE_JIT is set")
    assert refused.stdout.startswith("NUMBA_DISABLE_JIT is set")
    python(IMPORT + CALL, **cache)
    assert python(IMPORT + CALL, NUMBA_DISABLE_JIT="1", **cache).stdout == ""


@pytest.mark.parametrize("is_object_code", [True, False])
def test_a_file_that_lacks_its_kernel_is_named_rather_than_called(tmp_path, is_object_code):
    python(IMPORT + CALL, FOOTFALL_CACHE_DIR=str(tmp_path))
    file = tmp_path / usual_key()
    other = zlib.decompress(file.read_bytes()).replace(b"merge_labels", b"other_kernel")
    file.write_bytes(zlib.compress(other if is_object_code else b"no object code"))
    assert f"delete {file}" in python(IMPORT + CALL, FOOTFALL_CACHE_DIR=str(tmp_path)).stdout
