"""`suite grade`, with real bubblewrap and a simulated judge."""

import json
from datetime import datetime

import pytest

from profiler.simulator.chat import Reply
from profiler.simulator.server import Simulator
from tests.support.checkouts import checkout, contents, holds, task
from tests.support.solver import Solver
from tests.support.stored_runs import attempted, begun, said
from tests.support.suite_rig import VERDICT, instant


@pytest.fixture
def judge(monkeypatch):
    with Simulator(instant(Solver(closing=VERDICT))) as server:
        monkeypatch.setenv("PINCHBENCH_JUDGE_BASE_URL", f"{server.url}/v1")
        yield server


@pytest.fixture
def grade(tmp_path, clawprof):
    """Grades one attempt at one task, and returns its row."""

    def run(text, *, scripts=True, **attempt):
        root = checkout(tmp_path / "bench", {"a": text}, {"image_classification_answer_key.json": "k"}, scripts=scripts)
        folder = begun(tmp_path / "runs" / "r", ["a"], options={"bench_root": str(root), "timeout_multiplier": 0.01})
        if not folder.attempt("task_a", 1).attempt():
            attempted(folder, "a", **attempt)
        run.done = clawprof("suite", "grade", "pinchbench", folder.path)
        assert run.done.code == 0, run.done.err
        return folder.rows()["task_a", 1]

    return run


@pytest.mark.parametrize(
    ("checks", "score", "problem"),
    [
        ("print('noise'); return {'a': True, 'b': 0, 'c': 0.5, 'text': '0.1', 'note': 'x'}", 0.5, None),
        ("return [1]", 0, None),
        ("import yaml, pytest\nreturn yaml.safe_load('a: 1')", 1, None),
        ("import os, sys\nreturn {'a': os.system(f'{sys.executable} -m pytest --version') == 0}", 1, None),
        ("return {'a': 1 / 0}", 0, "grader_raised"),
        ("return {'a': 85}", None, "out_of_range"),
        ("return {'a': float('nan')}", None, "out_of_range"),
        ("import no_such_package", None, "grader_broken"),
        ("return {", None, "grader_broken"),
        ("import os; os._exit(4)", None, "grader_broken"),
        ("return {'a': len(bytearray(3 << 30))}", None, "grader_memory"),
        ("while True: pass", None, "grader_timeout"),
    ],
)
def test_each_way_in_which_a_grader_can_end(grade, checks, score, problem, monkeypatch):
    if problem == "grader_timeout":
        monkeypatch.setattr("profiler.suites.agent.graders._LEAST_TIME_S", 1)
        monkeypatch.setattr("profiler.suites.agent.graders._TIME_S", 1)
    row = grade(task(checks=checks))
    assert (row.score, row.automated.problem) == (score, problem)
    assert ("\n! " in grade.done.out) == bool(problem)


def test_a_grader_reaches_nothing_but_its_own_copy_of_the_workspace(grade, judge, tmp_path, monkeypatch):
    monkeypatch.setenv("PINCHBENCH_JUDGE_API_KEY", "sk-planted")
    (tmp_path / "diary.txt").write_text("private")
    checks = f"""
    import os, socket
    Path(workspace_path, "a.md").write_text("changed")
    return {{
        "network": socket.socket().connect_ex(("127.0.0.1", {judge.url.rpartition(":")[2]})) == 0,
        "home": os.path.exists({str(tmp_path / "diary.txt")!r}),
        "checkout": os.path.exists({str(tmp_path / "bench")!r}),
        "key": "sk-planted" in str(os.environ),
        "answers": bool(os.listdir("/opt/private") + os.listdir("/tmp")),
    }}"""
    row = grade(task(checks=checks), files={"a.md": b"mine"})
    assert row.automated.checks == dict.fromkeys(("network", "home", "checkout", "key", "answers"), 0)
    assert list(contents(tmp_path / "runs" / "r" / "attempts" / "task_a" / "1" / "workspace").values()) == [b"mine"]


def test_a_later_grading_has_the_attempts_date(grade):
    checks = "import datetime as d\nreturn {'a': d.date.today() == d.datetime.now().date() == d.date(2024, 2, 29)}"
    assert grade(task(checks=checks), started_at=datetime(2024, 2, 29, 12).timestamp()).score == 1


@pytest.mark.parametrize(
    ("weights", "score"),
    [
        (None, 0.9),
        ({"automated": 3, "llm_judge": 1}, 0.95),
        ({"automated": 1.5}, 0.95),
        ({"automated": 0, "llm_judge": 0}, 0.9),
    ],
)
def test_hybrid_weights(grade, judge, weights, score):
    assert grade(task(grading_type="hybrid", grading_weights=weights)).score == pytest.approx(score)


def test_checks_that_raise_score_the_whole_task_zero_as_upstream_does(grade, judge):
    row = grade(task(checks=holds("a.md", "x"), grading_type="hybrid"), files={"a.md": b"\xff"})
    assert (row.score, row.automated.notes.startswith("UnicodeDecodeError"), judge.served) == (0, True, [])


@pytest.mark.parametrize("reply", [Reply(status=500), Reply('{"score": 85}'), Reply("Nice.")])
def test_a_failed_judge_leaves_the_attempt_ungraded_until_it_is_graded_again(grade, judge, reply):
    judge.behaviour.script = lambda _: reply
    row = grade(task(grading_type="hybrid"))
    assert (row.score, row.automated.score) == (None, 1)
    assert "Left for the judge: 1" in grade.done.out
    judge.behaviour.script = Solver(closing=VERDICT)
    assert grade(task(grading_type="hybrid")).score == 0.9


def test_grading_again_without_the_key_loses_no_score(grade, judge, monkeypatch):
    first = grade(task(grading_type="llm_judge"))
    again = grade(task(grading_type="llm_judge"))
    assert (len(judge.served), again.judge.cached, again.judge.usage) == (1, True, first.judge.usage)
    monkeypatch.delenv("PINCHBENCH_JUDGE_BASE_URL")
    monkeypatch.delenv("OPENROUTER_API_KEY", raising=False)
    assert grade(task(grading_type="llm_judge")).score == 0.8


@pytest.mark.parametrize("scripts", [True, False])
def test_thread_4_the_agents_tool_calls_reach_the_judge_as_its_work(grade, judge, scripts):
    calls = [{"type": "toolCall", "name": name, "arguments": {"path": "minutes.md"}} for name in ("read", "write")]
    events = [said("user", "Go."), said("assistant", *calls), said("assistant", "Saved.")]
    row = grade(task(grading_type="llm_judge"), scripts=scripts, events=events, files={"minutes.md": b"Agreed."})
    (system,), (asked,) = (judge.served[0].request.get_texts(role) for role in ("system", "user"))
    if scripts:
        assert asked.startswith("ASKED Say hello. HOPED It does so. DID Go. / read / write / Saved. MADE Agreed. MARK")
    else:
        assert ("allowed its tools" in system, json.loads(asked)["files"]) == (True, {"minutes.md": "Agreed."})
    assert (row.score, row.judge.official) == (0.8, False)


def test_thread_10_a_capped_task_keeps_its_score_and_the_report_says_why(tmp_path, clawprof):
    root = checkout(tmp_path / "bench", {"image_gen": task(checks="return {'file': 1, 'tool': 0, 'prompt': 0}")})
    folder = begun(tmp_path / "r", ["image_gen"])
    attempted(folder, "image_gen")
    report = clawprof("suite", "grade", "pinchbench", folder.path, "--bench-root", root, "--json").json
    assert (report["score"], report["known_faults"]) == (33.33, {"image_cap": ["task_image_gen"]})
    assert "cannot give more than 33" in folder.page_file.read_text()
