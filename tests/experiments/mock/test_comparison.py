from collections import Counter

import pytest
import scipy

from profiler.core.statistics import DifferenceEstimate, estimate_difference
from profiler.experiments.mock.cache import CacheBreak
from profiler.experiments.mock.comparison import judge_difference
from tests.support.mock_turns import comparison, hook, snapshot, turn

SMALLER, A_LITTLE_SMALLER = (snapshot({("builtin", ""): tokens}) for tokens in (12_000, 14_500))
BROKEN = snapshot(cache_break=CacheBreak(("plugin", "clock"), 12_000, 3000, ()))


@pytest.mark.parametrize(
    ("ends", "expected"),
    [
        ((-150, 190), "same"),
        ((110, 500), "worse"),
        ((-500, -110), "better"),
        ((20, 90), "same"),
        ((90, 500), "inconclusive"),
        ((-250, 50), "inconclusive"),
    ],
)
def test_a_time_is_judged_by_its_whole_interval(ends, expected):
    assert judge_difference(DifferenceEstimate(sum(ends) / 2, *ends), 200) == expected


def test_the_interval_is_that_of_a_trimmed_mean():
    differences = [310, 280, 2900, 330, 250, 305, 290, -700, 320, 270]
    found = estimate_difference(differences, 0.99, 0.2)
    low, high = scipy.stats.mstats.trimmed_mean_ci(differences, (0.2, 0.2), alpha=0.01)
    assert found.value == pytest.approx(scipy.stats.trim_mean(differences, 0.2))
    assert found.high - found.low == pytest.approx(high - low, rel=0.05)


@pytest.mark.parametrize(
    ("measured", "expected"),
    [
        ({}, "same"),
        ({"change_ms": 300}, "worse"),
        ({"change_ms": -300}, "better"),
        ({"b": SMALLER}, "better"),
        ({"b": SMALLER, "noise_ms": 2000}, "better"),
        ({"b": A_LITTLE_SMALLER}, "same"),
        ({"b": SMALLER, "change_ms": 300}, "inconclusive"),
        ({"b": BROKEN}, "worse"),
        ({"a": BROKEN}, "better"),
        ({"a": snapshot(side_calls=1)}, "better"),
        ({"noise_ms": 2000}, "inconclusive"),
        ({"pairs": 4}, "inconclusive"),
    ],
)
def test_the_verdict_takes_in_time_prompt_and_cache(measured, expected):
    assert comparison(**measured).verdict == expected


def test_noise_is_never_called_a_change():
    verdicts = Counter(
        comparison(noise_ms=300, pairs=pairs, seed=seed).verdict for seed in range(40) for pairs in (6, 30)
    )
    assert set(verdicts) == {"same", "inconclusive"}


def test_traced_time_counts_an_overlap_once_and_only_what_the_request_waited_for():
    calls = [hook("a", 100, 300), hook("b", 200, 400, kind="mcp"), hook("c", 900, None), hook("d", -500, 700)]
    measured = turn(prep_ms=1000, traced=[*calls, hook("e", 1200, 5000, name="agent_end")])
    assert [measured.sum_traced_ms(owner) for owner in (None, *"abcde")] == [600, 300, 400, 100, 0, 0]
