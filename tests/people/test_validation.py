"""Each experiment, briefly. The `validation` benchmark runs them in full, at two tick rates."""

import numpy as np
import pytest

from tests.people import experiments
from tests.people.experiments import Trial
from tests.people.figures import EXPERIMENTS

FEWER = {"RiMEA 9": {"count": 300}, "RiMEA 11": {"count": 200}}
QUICK = {"gate", "corridor 0.5", "exit 0.7"}  # these get all three seeds


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_people_match_what_was_measured(name):
    run, figures = EXPERIMENTS[name]
    trials = map(Trial, range(3 if name in QUICK else 1))
    values = np.atleast_1d(np.mean([run(each, **FEWER.get(name, {})) for each in trials], axis=0))
    assert [pair for pair in zip(figures, values, strict=True) if not pair[0].holds(pair[1])] == []


def test_the_real_crowd_at_the_real_gate(data):
    assert experiments.gate(Trial(tick_rate=60), data)[0] == pytest.approx(65, rel=0.15)
