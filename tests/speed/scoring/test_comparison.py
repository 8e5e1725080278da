import pytest

from profiler.speed.results.schema import Result
from profiler.speed.scoring.comparison import compare
from tests.support.samples import hand_written, measured


def by_hand(**changes):
    return Result.model_validate(hand_written(**changes))


def with_speeds(*speeds):
    base = hand_written()
    return by_hand(gen_tok_s=sorted(speeds)[len(speeds) // 2], rounds=[base | {"gen_tok_s": s} for s in speeds])


@pytest.mark.parametrize(
    ("key", "after", "verdict"),
    [
        ("gen_tok_s", 55, "same"),
        ("gen_tok_s", 55.01, "better"),
        ("gen_tok_s", 45, "same"),
        ("gen_tok_s", 44.99, "worse"),
        ("context_ratio", 0.55, "same"),
        ("ttft_ms", 200, "better"),
        ("ttft_ms", 880, "same"),
        ("ttft_ms", 881, "worse"),
    ],
)
def test_verdicts(key, after, verdict):
    assert compare(by_hand(), by_hand(**{key: after})).metrics[key].verdict == verdict


def test_a_rise_from_zero_has_no_percentage():
    delta = compare(by_hand(recovery_rate=0), by_hand()).metrics["recovery_rate"]
    assert (delta.change_pct, delta.verdict) == (None, "better")


def test_an_unknown_value_is_not_compared():
    assert "ttft_ms" not in compare(by_hand(), by_hand(ttft_ms=None)).metrics


@pytest.mark.parametrize(
    ("before", "after", "significant", "regression"),
    [
        ((50,), (40,), None, True),
        ((50,), (46,), None, False),
        ((50, 51, 49), (30, 31, 29), True, True),
        ((50, 80, 30), (40, 70, 20), False, True),
        ((30, 31, 29), (50, 51, 49), True, False),
    ],
)
def test_regression(before, after, significant, regression):
    comparison = compare(with_speeds(*before), with_speeds(*after))
    assert (comparison.score.is_significant, comparison.is_regression) == (significant, regression)


def test_different_prompts_and_tests_are_named():
    other = measured()
    other["run"] |= {"id": "another", "prompts": "en"}
    other["tests"][2]["status"] = "skipped"
    caveats = compare(Result.model_validate(measured()), Result.model_validate(other)).caveats
    assert [(c.id, c.before, c.after) for c in caveats] == [
        ("prompt_language", "zh", "en"),
        ("test_set", "1, 2, 3, 4, 5, 6", "1, 2, 4, 5, 6"),
    ]
