import atexit
import gc
import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from footfall.game.tools.cli import execute
from tests.safety.interrupting import stop_ignoring_ctrl_c
from tests.stage import STAGES

settings.register_profile(
    "seeded",
    derandomize=True,
    phases=[Phase.generate],
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# With everything that the tests import, a full collection is slow. By default there are hundreds.
gc.set_threshold(20_000)
stop_ignoring_ctrl_c()


def pytest_addoption(parser):
    parser.addoption("--every-stage", action="store_true", help="run each case on all four stages")


def pytest_collection_modifyitems(config, items):
    """To save time, each case runs on one upright stage and one turned; which, goes by its name."""
    if not config.getoption("--every-stage"):
        config.hook.pytest_deselected(items=[item for item in items if not _is_its_turn(item)])
        items[:] = filter(_is_its_turn, items)


def _is_its_turn(item):
    stage = item.callspec.params.get("stage") if hasattr(item, "callspec") else None
    if stage not in STAGES:
        return True
    case = item.name.replace(str(stage), "", 1)
    return (STAGES.index(stage) + zlib.crc32(case.encode())) % 2 == 0


@pytest.fixture(scope="session", autouse=True)
def x_server():
    """A virtual screen, if there can be one. After a picture without one, no window could open."""
    if not (sys.platform.startswith("linux") and shutil.which("Xvfb")):
        yield None
        return
    # Xvfb picks a free display, and prints its number once it is ready.
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "2600x1500x24", "-nolisten", "tcp"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen([*command, "-noreset"], text=True, **pipes)
    atexit.register(server.communicate)  # last, since a client that loses its server exits
    atexit.register(server.terminate)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield server


@pytest.fixture(params=STAGES, ids=str)
def stage(request):
    return request.param


@pytest.fixture(scope="session")
def data():
    """The folder of public maps, which is not part of the project."""
    folder = os.environ.get("FOOTFALL_TEST_DATA")
    if not folder:
        pytest.skip("FOOTFALL_TEST_DATA is not set to a folder of public maps")
    return Path(folder).resolve()


@pytest.fixture
def footfall(capsys):
    """Runs a command line, and returns its exit status, output and error output."""

    def command(*arguments):
        status = execute([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return command
