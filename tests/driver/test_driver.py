"""A short run of the driver, with the kernels' bounds checked."""

from collections import Counter

import pytest

from footfall.game import Agent, Group, Move, Pathfinder, Simulation
from tests.driver.campaign import campaign, faults_in
from tests.driver.driver import CALLS_A_SEED
from tests.driver.levels import GRAPHS
from tests.driver.meddling import CONTEXTS
from tests.driver.vocabulary.calls import CALLS


def public_members():
    for kind in (Simulation, Agent, Group, Move, Pathfinder):
        for name in dir(kind):
            if not name.startswith("_"):
                yield f"{kind.__name__}.{name}"
                if getattr(getattr(kind, name), "fset", None):
                    yield f"{kind.__name__}.{name}="


@pytest.mark.slow
def test_random_calls_reach_everything_and_break_no_rule():
    """One test, since parallel workers would each run a fixture shared by two."""
    reports = list(campaign(0, 20_000 // CALLS_A_SEED, checked=True))
    if faults := faults_in(reports):
        pytest.fail("\n\n".join(failed[0].story for failed in faults.values()), pytrace=False)

    tally = sum((Counter(report.tally) for report in reports), Counter())
    assert {report.graph for report in reports} == set(GRAPHS)
    assert [member for member in public_members() if not tally[member]] == []
    assert [call.source for call in CALLS if not tally[call.source]] == []
    assert [context for context in CONTEXTS if tally[context] < 20] == []
    assert min(tally[f"with_{it}"] for it in ("interrupts", "exceptions", "a_second_thread")) >= 5
    assert tally["race with tales"] >= 10
    assert tally["race with a question"] >= 3
    assert tally["accepted"] > 10_000
    assert tally["rejected"] > 2_000
    assert tally["ticks"] > 2_000
