import math

import pytest
import scipy

from profiler.core.statistics import RatioEstimate
from profiler.experiments.stopping_rule import StoppingRule, judge_change
from tests.support.simulated_trials import simulated_verdicts


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (None, "inconclusive"),
        (RatioEstimate(1.3, 1.01, 1.6), "better"),
        (RatioEstimate(0.7, 0.5, 0.99), "worse"),
        (RatioEstimate(1.05, 1.02, 1.09), "same"),
        (RatioEstimate(1.05, 1.02, 1.11), "inconclusive"),
        (RatioEstimate(1.3, 0.99, 1.7), "inconclusive"),
    ],
)
def test_a_verdict_needs_the_interval_on_its_side(change, expected):
    assert judge_change(change) == expected


def test_more_looks_widen_the_interval():
    assert [StoppingRule(rounds).confidence for rounds in (1, 3, 10, 100)] == [0.95, 0.95, 0.994, 0.999]


def test_looking_after_each_round_keeps_false_alarms_under_five_percent_and_finds_a_real_change():
    alarms, _ = simulated_verdicts(1, 0.2, trials=150)
    assert alarms["better"] + alarms["worse"] <= 7
    assert simulated_verdicts(0.8, 0.03, trials=30)[0] == {"worse": 30}


def test_the_test_is_paired_so_that_a_shared_drift_does_not_hide_a_change():
    a, b = [100, 60, 140, 80], [81, 47, 113, 64]
    change = StoppingRule(10).estimate_ratio(a, b)
    ends = scipy.stats.ttest_rel(*([math.log(x) for x in side] for side in (b, a))).confidence_interval(0.994)
    assert (change.low, change.high) == pytest.approx([math.exp(end) for end in ends], rel=1e-3)
    assert judge_change(change) == "worse"


def test_one_stalled_round_does_not_hide_a_change():
    a, b = [100, 103, 98, 20, 101, 99], [70, 72, 69, 71, 70, 70]
    verdicts = [judge_change(StoppingRule(10, trim).estimate_ratio(a, b)) for trim in (0.2, 0)]
    assert verdicts == ["worse", "inconclusive"]
