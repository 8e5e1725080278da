"""Grades, verdicts and gates that fail closed."""

from pathlib import Path

import pytest

from profiler.speed.results import store
from profiler.speed.results.loading import load_result
from tests.support.samples import HAND_WRITTEN, MEASURED, REAL_MODEL, hand_written, measured, write

GATE = "--fail-on-regression"


def with_passes(*passed, speeds=None):
    """Of three rounds, for each test. None is a skipped one."""
    content = measured()
    for test, count in zip(content["tests"], passed, strict=True):
        status = "skipped" if count is None else "ok" if count == 3 else "failed"
        test |= {"status": status, "passed": count or 0, "runs": 0 if count is None else 3}
    if speeds:
        content["rounds"] = [content["rounds"][0] | {"gen_tok_s": speed} for speed in speeds]
        content["gen_tok_s"] = sorted(speeds)[len(speeds) // 2]
    return content


def at(*speeds):
    return with_passes(*[3] * 6, speeds=speeds)


def compared(clawprof, before, after):
    done = clawprof("score", write("after.json", after), "--compare", write("before.json", before), GATE, "--json")
    return done.code, done.json["comparison"]


def test_a_run_whose_tests_mostly_failed_keeps_its_score_and_gets_no_grade(clawprof):
    shown = clawprof("score", REAL_MODEL, "--json", "--out", "page.html").json
    assert (shown["score"], shown["grade"], shown["valid"]) == (567.3, None, False)
    assert [test["id"] for test in shown["failed_tests"]] == [2, 3, 4, 5, 6]
    for form in ("text", "markdown"):
        out = clawprof("score", REAL_MODEL, "--format", form).out
        assert ("5 of 6 tests failed" in out.splitlines()[0], "Grade" in out) == (True, False)
    with open("page.html", encoding="utf-8") as file:
        body = file.read().partition("<main>")[2]
    assert (body.index("5 of 6 tests failed") < body.index("567.3"), 'class="grade"' in body) == (True, False)
    assert clawprof("board", REAL_MODEL, "--json").json["speed"][0]["grade"] is None


@pytest.mark.parametrize(
    ("passed", "valid"),
    [
        ((3, 3, 3, 0, 0, 0), True),
        ((3, 1, 1, 1, 1, 1), False),
        ((3, 2, 2, 2, 2, 2), True),
        ((3, 3, None, None, None, None), True),
        ((3, 0, 0, None, None, None), False),
    ],
)
def test_validity_counts_every_round_and_no_skipped_test(clawprof, passed, valid):
    shown = clawprof("score", write("m.json", with_passes(*passed)), "--json").json
    assert (shown["valid"], shown["grade"] is not None) == (valid, valid)


def test_a_hand_written_file_keeps_its_grade(clawprof):
    content = hand_written(recovery_rate=0.2, tests=[{"id": n, "status": "failed"} for n in range(1, 7)])
    shown = clawprof("score", write("m.json", content), "--json").json
    assert (shown["score"], shown["grade"], shown["valid"]) == (51.3, "C", True)


def test_a_fall_fails_the_gate_however_much_the_rounds_scatter(clawprof):
    code, comparison = compared(clawprof, at(110, 60, 95), at(80, 8, 9))
    assert (code, comparison["verdict"], comparison["score"]["significant"]) == (1, "worse", False)


@pytest.mark.parametrize("passed", [(3, 3, 0, 3, 3, 3), (3, 3, 2, 3, 3, 3), (3, 3, None, 3, 3, 3)])
def test_a_lost_test_fails_the_gate_although_the_score_rose(clawprof, passed):
    code, comparison = compared(clawprof, at(50, 50, 50), with_passes(*passed, speeds=(99, 99, 99)))
    assert (code, comparison["verdict"], comparison["lost_tests"]) == (1, "worse", ["3"])
    assert comparison["score_delta"] > 0


def test_the_tests_passed_outrank_the_score(clawprof):
    broken = with_passes(3, 3, 0, 0, 0, 0, speeds=(900, 900, 900)) | {"recovery_rate": 0.33}
    terse = {key: value for key, value in hand_written().items() if key != "tests"}
    outcomes = [compared(clawprof, *pair) for pair in ((terse, broken), (broken, at(50, 50, 50)))]
    assert [(code, comparison["verdict"]) for code, comparison in outcomes] == [(1, "worse"), (0, "better")]


@pytest.mark.parametrize("file", [HAND_WRITTEN, MEASURED, REAL_MODEL], ids=lambda path: path.stem)
def test_a_file_against_itself_passes(clawprof, file):
    assert clawprof("score", file, "--compare", file, GATE).code == 0


@pytest.mark.parametrize("command", [("score", MEASURED), ("score", MEASURED, "--compare"), ("run",)])
def test_the_gate_needs_a_baseline(clawprof, command, monkeypatch):
    monkeypatch.setenv("OPENCLAW_GATEWAY_URL", "ws://127.0.0.1:1")
    monkeypatch.setenv("OPENCLAW_GATEWAY_TOKEN", "made-up")
    done = clawprof(*command, GATE)
    assert (done.code, "no baseline" in done.err) == (2, True)


def test_same_needs_an_interval_within_the_band(clawprof):
    assert compared(clawprof, at(100, 101, 99), at(101, 102, 100))[1]["verdict"] == "same"
    code, comparison = compared(clawprof, at(100, 115, 87), at(101, 116, 88))
    assert (code, comparison["verdict"]) == (0, "inconclusive")
    rounds = comparison["score"]["rounds_needed"]
    assert f"about {rounds} rounds a side" in clawprof("score", "after.json", "--compare", "before.json").out

    def repeated(count):  # With the scatter that three rounds suggested.
        before = [100 * 1.15 ** (-1) ** n for n in range(count)]
        return compared(clawprof, at(*before), at(*(speed * 1.01 for speed in before)))[1]["verdict"]

    assert (repeated(rounds + 2), repeated(rounds * 2 // 3)) == ("same", "inconclusive")


def test_a_rise_that_may_be_noise_is_not_called_better(clawprof):
    assert compared(clawprof, at(100, 140, 70), at(120, 170, 85))[1]["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("budgets", "code"),
    [
        (["ttft_ms=800"], 0),
        (["ttft_ms<=799"], 1),
        (["score=256.4", "gen_tok_s>=50"], 0),
        (["score=256.5", "gen_tok_s>=50"], 1),
        (["decode_tok_s=1"], 1),  # Unknown.
        *(([typed], 2) for typed in ("ttft=1", "ttft_ms=3s", "ttft_ms>=1", "score=nan", "500", "recovery_rate=90")),
    ],
)
def test_budgets(clawprof, budgets, code):
    assert clawprof("score", HAND_WRITTEN, *(f"--budget={typed}" for typed in budgets)).code == code


def test_a_broken_budget_is_named_and_an_invalid_run_keeps_none(clawprof):
    done = clawprof("score", HAND_WRITTEN, "--budget", "ttft_ms=500")
    assert "First token is 800 ms, and must be at most 500 ms" in done.out
    shown = clawprof("score", REAL_MODEL, "--budget", "score=1", "--json")
    assert (shown.code, shown.json["budgets"][0]["passed"]) == (1, False)


def test_a_broken_run_does_not_pass_against_a_broken_baseline(clawprof):
    before, after = with_passes(3, 0, 0, 0, 0, 0), with_passes(3, 0, 0, 0, 0, 0)
    assert compared(clawprof, before, after)[0] == 0
    after["run"]["id"] = "0123abcd"
    assert compared(clawprof, before, after)[0] == 1


def test_a_run_that_was_stopped_after_one_test_gets_no_grade_and_is_no_baseline(clawprof):
    content = with_passes(3, *[None] * 5)
    for test in content["tests"][1:]:
        test["reason"] = "not_reached"
    path = write("cut.json", content)
    assert (
        clawprof("score", path, "--json").json["grade"],
        "stopped before 5 of its 6" in clawprof("score", path).out,
    ) == (None, True)
    store.save_as_latest(load_result(Path(path)))
    assert (clawprof("baseline", "save").code, clawprof("baseline", "save", "named", path).code) == (2, 0)
