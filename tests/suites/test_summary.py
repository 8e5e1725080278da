"""From rows to reports, through `suite report`."""

import json

import pytest
import scipy

from profiler.suites.run_format import AttemptUsage, JudgeVerdict, Row, ScorePart
from tests.support import board_inputs
from tests.support.stored_runs import attempted, begun, said, scored

SCORES = {"a_1": [1, 1, 1], "a_2": [1, 0, 1], "a_3": [0.2, None, 0.4], "b_1": [0, 0, 0], "b_2": [None, None, None]}
MEANS = [1, 2 / 3, 0.3, 0]


@pytest.fixture
def report(clawprof):
    return lambda folder, *options: clawprof("suite", "report", folder.path, *options)


def test_the_total_is_a_mean_over_tasks_with_its_interval_across_them(tmp_path, report):
    folder = scored(tmp_path / "r", SCORES | {f"c_{n}": [0.5] * 3 for n in range(8)})
    found, means = report(folder, "--json").json, MEANS + [0.5] * 8
    low, high = scipy.stats.ttest_1samp(means, 0).confidence_interval()
    assert [found["score"], *found["interval"]] == pytest.approx(
        [sum(means) / 12 * 100, low * 100, high * 100], abs=0.01
    )
    assert (found["graded"], found["ungraded"], found["departures"]) == (35, 4, ["incomplete"])
    counts = {"tasks": 2, "graded_tasks": 1, "duration_s": 12, "cost_usd": None}
    assert found["categories"]["b"] == {"score": 0, "interval": None} | counts
    assert found["categories"]["c"]["interval"] is None
    assert json.loads(folder.report_file.read_text()) == found


def test_pass_k_counts_only_tasks_with_enough_graded_tries(tmp_path, report):
    assert report(scored(tmp_path / "r", SCORES), "--json").json["pass_k"] == {"1": 41.67, "2": 33.33, "3": 33.33}
    judged = scored(tmp_path / "j", {"a": [0.7, 0.9], "b": [0.69, 1]}, grading="hybrid")
    assert report(judged, "--json").json["pass_k"] == {"1": 75, "2": 50}


def test_a_run_with_nothing_graded_has_no_score(tmp_path, report):
    folder = begun(tmp_path / "r", ["a"])
    assert report(folder, "--json").json["score"] is None
    assert "no score" in report(folder).out


@pytest.mark.parametrize(
    ("official", "setup", "departures"), [(True, {}, []), (False, {"timeout_multiplier": 2}, ["judge", "timeouts"])]
)
def test_whether_a_run_is_comparable(tmp_path, report, official, setup, departures):
    folder = begun(tmp_path / "r", ["a"], **setup)
    folder.append(
        Row(task_id="task_a", sample=1, status="ok", score=1, judge=JudgeVerdict(score=1, model="j", official=official))
    )
    found = report(folder, "--json").json
    assert (found["comparable"], found["departures"], found["judge"]) == (not departures, departures, "j")


def test_a_cost_that_is_partly_unknown_is_unknown(tmp_path, report):
    folder = begun(tmp_path / "r", ["a", "b"])
    for name, cost in (("a", 0.5), ("b", None)):
        usage = AttemptUsage(requests=1, input_tokens=10, output_tokens=5, cost_usd=cost)
        folder.append(Row(task_id=f"task_{name}", sample=1, status="ok", score=1, usage=usage))
    usage = report(folder, "--json").json["usage"]
    assert (usage["cost_usd"], usage["input_tokens"]) == (None, 20)


def test_a_comparison_pairs_by_task(tmp_path, report):
    before, gains = [0.1, 0.9, 0.3, 0.7, 0.5], [0.05, 0.06, 0.04, 0.07, 0.05]
    after = [score + gain for score, gain in zip(before, gains, strict=True)]
    old = scored(tmp_path / "old", {f"t{n}": [s] for n, s in enumerate(before)} | {"only_old": [1]})
    new = scored(tmp_path / "new", {f"t{n}": [s] for n, s in reversed(list(enumerate(after)))}, model="p/better")
    found = report(new, "--compare", old.path, "--json").json["comparison"]
    assert found["interval"] == pytest.approx(
        [end * 100 for end in scipy.stats.ttest_rel(after, before).confidence_interval()], abs=0.01
    )
    assert (found["score_delta"], found["significant"], found["paired"], found["unpaired"]) == (5.4, True, 5, 1)
    assert "It is better." in (out := report(new, "--compare", old.report_file.with_name("run.json")).out)
    assert "model: p/m → p/better" in out
    assert report(new, "--compare", new.path, "--json").json["comparison"]["significant"] is False


def test_a_row_that_a_kill_cut_short_is_not_counted_and_spoils_no_later_one(tmp_path):
    folder = scored(tmp_path / "r", {"a": [1]})
    with (folder.path / "tasks.jsonl").open("ab") as file:
        file.write('{"task_id": "task_b", "detail": "中'.encode()[:-1])
    folder.append(Row(task_id="task_b", sample=1, status="ok", score=0, detail="文\u2028字"))
    assert [(row.score, row.detail) for row in folder.rows().values()] == [(1, None), (0, "文\u2028字")]


@pytest.mark.parametrize(
    ("name", "content", "said_"),
    [
        ("tasks.jsonl", '{"task_id": "../x", "sample": 1, "status": "ok"}', "tasks.jsonl:1 is damaged at task_id"),
        ("tasks.jsonl", "a,b", "damaged at JSON"),
        ("run.json", '{"schema_version": 99}', "Update clawprof"),
        ("run.json", "[]", "run.json is damaged"),
    ],
)
def test_a_damaged_run_is_refused(tmp_path, report, name, content, said_):
    folder = scored(tmp_path / "r", {"a": [1]})
    (folder.path / name).write_text(content)
    done = report(folder)
    assert (done.code, said_ in done.err) == (2, True)


@pytest.mark.browser
@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_models_text_stays_text(tmp_path, report, open_page, language):
    hostile = "<img src=x onerror=alert(1)></pre>\x1b[2J" + "长" * 300
    folder = begun(tmp_path / "r", ["a"], model=hostile)
    call = {"type": "toolCall", "name": hostile, "arguments": {hostile: hostile}}
    attempted(folder, "a", {"<b>.txt": b""}, [said("user", hostile), said("assistant", hostile + "\ud800", call)])
    marks = {"checks": {hostile: 1}, "notes": hostile, "score": 1}
    folder.append(
        Row(
            task_id="task_a",
            sample=1,
            status="error",
            reason="model_other",
            detail=hostile,
            score=1,
            automated=ScorePart(**marks),
            judge=JudgeVerdict(**marks),
        )
    )
    assert "\x1b" not in report(folder, "--lang", language).out
    page = open_page(folder.page_file)
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert (page.locator("img").count(), page.inner_text("main").count("<img src=x") > 8) == (0, True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.browser
def test_a_link_opens_its_task_where_a_failed_check_shows_both_values(tmp_path, report, open_page):
    folder = begun(tmp_path / "r", ["a", "b"])
    marks = {"checks": {"total": 0, "date": 1}, "mismatches": {"total": {"expected": "12", "found": "<i>13"}}}
    folder.append(Row(task_id="task_b", sample=1, status="ok", score=0.5, automated=ScorePart(score=0.5, **marks)))
    assert "total 12 <i>13" in " ".join(report(folder).out.split())
    page = open_page(folder.page_file)
    page.goto(f"{folder.page_file.as_uri()}#task_b")
    assert page.locator("details[open] .mismatch dl").inner_text().split() == ["Expected", "12", "Found", "<i>13"]
    assert page.locator("details[open]").count() == 1


@pytest.mark.parametrize(
    ("gradings", "label"),
    [(["automated"], "Strict score"), (["automated", "hybrid"], "if checks were all"), (["llm_judge"], None)],
)
def test_the_strict_score_is_not_called_all_or_nothing_where_a_judge_marks(clawprof, gradings, label):
    tasks = [
        one.model_copy(update={"grading": kind}) for one, kind in zip(board_inputs.planned(2), gradings, strict=False)
    ]
    folder = board_inputs.run("r", [1] * len(tasks), tasks=tasks)
    folder.rewrite([Row(task_id="t0", sample=1, status="ok", score=1, automated=ScorePart(score=1, strict=1))])
    out = clawprof("suite", "report", folder.path).out
    assert [words for words in ("Strict score", "if checks were all") if words in out] == ([label] if label else [])
