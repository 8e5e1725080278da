import math
from dataclasses import replace

import pytest
import scipy

from profiler.core.statistics import RatioEstimate
from profiler.experiments.stopping_rule import StoppingRule, judge_change
from profiler.experiments.trial import Trial
from profiler.experiments.tune import judge_trial
from tests.support.simulated_trials import simulated_verdicts
from tests.support.trials import trial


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


def test_the_test_is_yuens_and_one_stalled_round_does_not_hide_a_change():
    a, b = [100, 103, 98, 20, 101, 99], [70, 72, 69, 71, 68, 73]
    change = StoppingRule(10).estimate_ratio(a, b)
    ends = scipy.stats.ttest_ind(*([math.log(x) for x in side] for side in (b, a)), equal_var=False, trim=0.2)
    assert (change.low, change.high) == pytest.approx(
        [math.exp(end) for end in ends.confidence_interval(0.994)], rel=1e-3
    )
    assert (judge_change(change), judge_change(StoppingRule(10, trim=0).estimate_ratio(a, b))) == (
        "worse",
        "inconclusive",
    )


@pytest.mark.parametrize(
    ("b", "expected"),
    [
        ({"scores": (1.5, 1.5, 1.5)}, "kept"),
        ({"scores": (1.5, 1.5, 1.5), "passed": 0}, "fails_tests"),
        ({"scores": (1.5, 1.5, 1.5), "passed": 2}, "unclear"),
        ({"time": 0.5}, "kept"),
        ({"time": 0.5, "scores": (0.7, 0.7, 0.7)}, "no_gain"),
        ({"scores": (0.6, 0.6, 0.6)}, "no_gain"),
        ({"scores": (0.8, 1.3, 2)}, "unclear"),
    ],
)
def test_a_change_is_kept_for_a_proved_gain_that_passes_as_many_tests(b, expected):
    assert judge_trial(trial(**b)) == expected


def test_a_change_that_breaks_its_side_is_told_from_one_that_was_not_reached():
    assert judge_trial(replace(Trial(StoppingRule(10)), stopped="failed", failed_side="b")) == "failed"
    assert judge_trial(replace(Trial(StoppingRule(10)), stopped="max_tokens")) == "untried"
