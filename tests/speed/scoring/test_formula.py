import pytest

from profiler.speed.results.schema import Figures
from profiler.speed.scoring.formula import compute_score


def scored(speed, ttft=None, tool=None, context=1.0, rate=1.0):
    return compute_score(
        Figures(gen_tok_s=speed, ttft_ms=ttft, tool_avg_ms=tool, context_ratio=context, recovery_rate=rate)
    )


@pytest.mark.parametrize(
    ("inputs", "value", "grade"),
    [
        ((50, 800, 35500, 0.5, 1), 256.4, "B"),
        ((50, 200, 2000, 0.85, 1), 471.8, "B"),
        ((50, 200, 2000, 0.85, 0), 0.0, "D"),
        ((50, None, None, 1, 1), 500.0, "A"),
        ((1e12, 1e-9, 1e-9, 1e12, 1), 3e25, "S+"),
    ],
)
def test_worked_examples(inputs, value, grade):
    assert (scored(*inputs).value, scored(*inputs).grade) == (value, grade)


@pytest.mark.parametrize(
    ("floor", "at", "below"), [(2000, "S+", "S"), (1000, "S", "A"), (500, "A", "B"), (200, "B", "C"), (50, "C", "D")]
)
def test_the_score_is_rounded_before_it_is_graded(floor, at, below):
    assert [scored((floor - short) / 10).grade for short in (0, 0.05, 0.06)] == [at, at, below]


def test_there_is_no_score_without_a_speed():
    assert scored(None, 200, 2000) is None
