import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

from footfall.game.cli import execute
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
