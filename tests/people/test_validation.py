"""One seed of each experiment. The `validation` benchmark runs more, at two tick rates."""

import numpy as np
import pytest

from tests.people import experiments
from tests.people.experiments import Trial
from tests.people.figures import EXPERIMENTS

FEWER = {"RiMEA 9": {"count": 300}, "RiMEA 11": {"count": 200}}


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_people_match_what_was_measured(name):
    run, figures = EXPERIMENTS[name]
    values = np.atleast_1d(run(Trial(), **FEWER.get(name, {})))
    assert [pair for pair in zip(figures, values, strict=True) if not pair[0].holds(pair[1])] == []


def test_the_real_crowd_at_the_real_gate(data):
    assert experiments.gate(Trial(tick_rate=60), data)[0] == pytest.approx(65, rel=0.15)
