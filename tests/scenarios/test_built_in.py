import pytest

from footfall.game import run_scenario
from footfall.game.runner.finding import built_in_names


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", built_in_names())
def test_its_expectations_hold(name, seed):
    result = run_scenario(name, seed=seed)
    assert result.expectations
    assert [report for report in result.expectations if report.status != "held"] == []
