from pathlib import Path

import pytest

from profiler.render.text import Translator
from profiler.speed.report import chat_summary
from profiler.speed.report.result_view import ResultView
from profiler.speed.results import store
from profiler.speed.results.baselines import Baseline
from profiler.speed.results.loading import load_result
from profiler.speed.results.schema import Result
from profiler.speed.scoring.scorecard import Scorecard
from tests.support.samples import MEASURED, REAL_MODEL, fault_run


def run(name):
    return Result.model_validate(fault_run(name))


def summarise(result, earlier=None, language="en", path=None):
    baseline = earlier and Baseline(path or store.get_results_dir() / "bench_1.json", earlier)
    return chat_summary.lines(ResultView(Scorecard(result, Path("m.json"), baseline, True), Translator(language)))


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (
            "en",
            ["Score", "I start to answer after", "🔴 Worse than last time", "Main cause", "Main problem", "Next"],
        ),
        ("zh", ["得分", "我约", "🔴 比上次差", "主要原因", "主要问题", "下一步"]),
    ],
)
def test_the_verdict_says_how_fast_against_when_why_and_what_next(language, expected):
    lines = summarise(run("2026.5.22"), run("baseline"), language)
    assert [line[: len(words)] for line, words in zip(lines, expected, strict=False)] == expected
    assert (len(lines), [line for line in lines if "tok/s" in line or ".json" in line]) == (7, [])


def test_a_first_healthy_run_says_where_the_time_goes_and_offers_a_baseline():
    lines = summarise(load_result(MEASURED))
    assert lines[2:5] == [
        "There is no earlier run to compare with.",
        "No fault stands out. The largest part of the time, 50%, goes to waiting for the model.",
        'Next: Say "save this as a baseline", so that you can judge your next change.',
    ]


def test_a_higher_score_with_lost_tests_is_worse_and_a_simulated_side_is_named_with_it():
    lines = summarise(load_result(REAL_MODEL), load_result(MEASURED), path=Path("team.json"))
    assert lines[0].startswith("This run is not valid")
    assert lines[2].startswith(
        '🔴 Worse than the baseline "team", because fewer tests pass. The baseline used a simulated'
    )
