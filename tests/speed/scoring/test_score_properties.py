"""What holds for every score and every comparison."""

import json
import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from profiler.speed.results.metrics import METRICS, METRICS_BY_KEY
from profiler.speed.results.schema import Figures, Result
from profiler.speed.scoring.comparison import compare
from profiler.speed.scoring.formula import GRADES, compute_score
from tests.support.samples import write

AMOUNTS = st.floats(1e-9, 1e12) | st.floats(0.1, 5000)
FIGURES = st.fixed_dictionaries(
    {
        "gen_tok_s": AMOUNTS | st.just(0.0),
        "ttft_ms": st.none() | AMOUNTS,
        "tool_avg_ms": st.none() | AMOUNTS,
        "context_ratio": AMOUNTS,
        "recovery_rate": st.sampled_from([0, 1]) | st.floats(1e-9, 1),
    }
)
FILES = st.builds(lambda figures, rounds: figures | {"rounds": rounds}, FIGURES, st.lists(FIGURES, max_size=5))
RESULTS = FILES.map(Result.model_validate)


@given(FIGURES)
def test_the_score_is_the_formula_in_exact_arithmetic_and_has_its_grade(figures):
    speed, first, tool, context, rate = (Fraction(figures[m.key] or 0) for m in METRICS if m.scored)
    exact = (10 * speed + sum(10_000 / time for time in (first, tool) if time)) * context * rate
    found = compute_score(Figures(**figures))
    assert found.value == pytest.approx(float(exact), abs=0.0501, rel=1e-12)
    assert dict(GRADES)[found.grade] == max(floor for _, floor in GRADES if floor <= found.value)


@given(FIGURES, st.sampled_from(["gen_tok_s", "ttft_ms", "tool_avg_ms", "context_ratio"]), st.floats(1, 100))
def test_a_better_figure_never_lowers_the_score_and_an_unknown_one_never_raises_it(figures, key, factor):
    better = figures[key] and figures[key] * (factor if METRICS_BY_KEY[key].higher_is_better else 1 / factor)
    assert compute_score(Figures(**figures | {key: better})).value >= compute_score(Figures(**figures)).value
    assert compute_score(Figures(**figures | {"ttft_ms": None})).value <= compute_score(Figures(**figures)).value


@given(RESULTS)
def test_a_result_is_the_same_as_itself(result):
    found = compare(result, result)
    assert (found.score_delta, found.is_regression, found.cause, found.differences) == (0, False, None, [])
    for delta in (found.score, *found.metrics.values()):
        is_narrow = delta.change is None or delta.change.within_band
        assert (delta.verdict, bool(delta.is_significant)) == ("same" if is_narrow else "inconclusive", False)


@given(RESULTS, RESULTS)
def test_the_other_way_round_nothing_points_the_same_way(a, b):
    there, back = compare(a, b), compare(b, a)
    assert there.score_delta == -back.score_delta
    assert (there.score.verdict, back.score.verdict) != ("worse", "worse")
    moved = {key: delta.verdict for key, delta in there.metrics.items() if delta.verdict in ("better", "worse")}
    assert all(verdict != back.metrics[key].verdict for key, verdict in moved.items())
    assert (there.score.is_significant is None) == (min(len(a.rounds), len(b.rounds)) < 3)


@given(RESULTS, RESULTS)
def test_the_shares_add_up_to_the_delta(a, b):
    shares = compare(a, b).points_by_metric.values()
    rounding = 1e-9 * max(*map(abs, shares), compute_score(a).exact, compute_score(b).exact)
    assert math.fsum(shares) == pytest.approx(compute_score(b).exact - compute_score(a).exact, abs=rounding)


@given(before=FILES, after=FILES)
def test_any_two_valid_files_give_a_report_and_strict_json(clawprof, before, after):
    files = write("after.json", after), "--compare", write("before.json", before)
    done = clawprof("score", *files, "--out", "report.html", "--json")
    assert (done.code, done.json["score"]) == (0, compute_score(Figures(**after)).value)
    json.dumps(done.json, allow_nan=False)
