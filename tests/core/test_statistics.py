import math
import random

import pytest
import scipy

from profiler.core import statistics


@pytest.mark.parametrize("freedom", [1, 2, 2.4, 4, 17.5, 99, 100, 101, 1e4, 1e12])
def test_students_t_agrees_with_scipy(freedom):
    assert statistics.compute_t_critical(freedom) == pytest.approx(scipy.stats.t.ppf(0.975, freedom), abs=2e-5)
    assert statistics.compute_t_critical(freedom, 0.998) == pytest.approx(scipy.stats.t.ppf(0.999, freedom), abs=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_without_drift_the_interval_is_welchs(seed):
    rng = random.Random(seed)
    before, after = ([rng.lognormvariate(mean, 0.2) for _ in range(rng.randint(3, 8))] for mean in (5, 5.2))
    expected = scipy.stats.ttest_ind(
        [*map(math.log, after)], [*map(math.log, before)], equal_var=False
    ).confidence_interval()
    change = statistics.estimate_ratio(before, after, drift=0)
    assert (math.log(change.low), math.log(change.high)) == pytest.approx(tuple(expected), abs=1e-5)


def test_drift_between_runs_rarely_raises_a_false_alarm():
    rng = random.Random(1)

    def run():
        level = rng.gauss(0, 0.05)
        return [rng.lognormvariate(level, 0.1) for _ in range(5)]

    pairs = [(run(), run()) for _ in range(400)]
    assert sum(statistics.estimate_ratio(*pair).significant for pair in pairs) <= 30
    assert sum(statistics.estimate_ratio(*pair, drift=0).significant for pair in pairs) > 30


@pytest.mark.parametrize(
    ("before", "after", "significant"),
    [
        ([100] * 3, [100] * 3, False),
        ([100] * 3, [50] * 3, True),
        ([100, 50, 200], [70, 35, 140], False),
        ([1] * 3, [0] * 3, True),
        ([0] * 3, [0] * 3, False),
    ],
)
def test_significance(before, after, significant):
    assert statistics.estimate_ratio(before, after).significant is significant


def test_a_certain_but_small_change_is_not_reported():
    assert not statistics.estimate_ratio([100, 100.1, 99.9], [105, 105.1, 104.9], drift=0).significant


def test_two_rounds_decide_nothing():
    assert statistics.estimate_ratio([1, 1], [9, 9, 9]) is None
    assert statistics.compute_confidence_interval([1, 2]) is None
