"""`--variant hard`: a second built-in set, which is kept apart from the default one."""

import json
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from benchmarks import cua_calibration
from profiler.simulator.chat import Reply
from profiler.suites.cua import dataset
from profiler.suites.cua.dataset import HARD, KINDS, SCENARIOS
from profiler.suites.cua.dataset_validation import build_perfect_reply
from profiler.suites.cua.options import CuaOptions
from tests.end_to_end.conftest import wait_for
from tests.support.cluster_rig import cluster
from tests.support.cua_datasets import act
from tests.support.cua_rig import THOUSANDTHS, Oracle, items_of
from tests.support.rig import CLAWPROF
from tests.support.samples import ROOT

VARIANT = "--variant", "hard"
TARGET, QUESTION, TRAJECTORY = "trains_fastest", "trains_seats_left", "trains_book_for_elders"


@pytest.fixture(scope="module")
def items():
    return items_of(variant="hard")


def answer_perfectly(item):
    return [build_perfect_reply(item, step, THOUSANDTHS) for step in range(len(item.screens))]


def test_it_has_what_its_manual_says(items):
    every = items.values()
    assert Counter(item.kind for item in every) == {"grounding": 44, "information": 29, "agent": 17}
    assert {(item.scenario, item.kind) for item in every} == {(s, kind) for s in SCENARIOS for kind in KINDS}
    assert all(len(item.steps) >= 6 for item in every if item.kind == "agent")
    assert {screen.size for item in every for screen in item.screens} == {(1920, 1080), (2560, 1440), (3840, 2160)}
    assert len({item.instruction for item in every}) == len(every)
    assert {HARD / screen.image for item in every for screen in item.screens} == set(HARD.glob("images/*"))
    assert sum(path.stat().st_size for path in HARD.glob("images/*")) <= 13_000_000


def test_the_default_set_is_as_it_was_and_shares_no_id(clawprof, items):
    default, hard = (clawprof("suite", "list", "cua", "--json", *options).json["tasks"] for options in ((), VARIANT))
    assert (len(default), {task["id"] for task in hard}) == (264, items.keys())
    assert not items.keys() & {task["id"] for task in default}
    assert dataset.load(CuaOptions(suite="cua")).origin.version == "8ada0aef4672da1e"


def test_it_passes_its_check(clawprof, items):
    checked = clawprof("suite", "check", "cua", *VARIANT, "--json").json
    assert (checked["passed"], len(checked["tasks"])) == (True, len(items))


def test_perfect_answers_score_100(grade, items):
    report = grade(None, {name: answer_perfectly(item) for name, item in items.items()}, *VARIANT).json
    assert (report["score"], report["graded"], report["dataset"]) == (100, len(items), "clawprof-hard")


def test_always_clicking_the_centre_earns_only_the_share_of_the_action_type(grade, items):
    replies = {name: [act("click", [500, 500])] * len(item.screens) for name, item in items.items()}
    report = grade(None, replies, *VARIANT).json
    assert (report["graded"], report["right"], report["score"] < 5) == (len(items), 0, True)


def test_a_run_resumes_and_is_graded_again_without_the_variant(run, model, clawprof, items, tmp_path):
    model.behaviour.script = Oracle(items)
    assert run(*VARIANT, "--task", TARGET).json["score"] == 100
    resumed = run("--resume", "--task", QUESTION).json
    assert (resumed["graded"], resumed["dataset"], len(model.served)) == (2, "clawprof-hard", 2)
    corrected = shutil.copytree(HARD, tmp_path / "corrected")
    for options in ((), ("--dataset", corrected)):
        again = clawprof("suite", "grade", "cua", tmp_path / "r", "--json", *options).json
        assert (again["score"], again["dataset"]) == (100, "clawprof-hard")


def test_a_run_of_the_default_set_cannot_be_resumed_as_a_hard_one(run, model):
    run("--task", "calc_filter")
    refused = run("--resume", *VARIANT, "--task", TARGET)
    assert (refused.code, "clawprof-hard" in refused.out + refused.err, len(model.served)) == (2, True, 1)


def test_a_copy_does_not_pass_for_the_hard_set(tmp_path):
    copy = dataset.load(CuaOptions(suite="cua", dataset=shutil.copytree(HARD, tmp_path / "clawprof-hard")))
    assert (copy.name, copy.origin.official) == ("clawprof-hard-own", False)


def test_the_board_ranks_it_apart(grade, clawprof, tmp_path):
    grade(None, {"calc_filter": "(1,1)"}, "--task", "calc_filter", name="default")
    grade(None, {TARGET: "(1,1)"}, *VARIANT, "--task", TARGET, name="hard")
    board = clawprof("board", tmp_path / "default", tmp_path / "hard", "--json").json
    assert {ranking["dataset"] for ranking in board["rankings"]} == {"clawprof", "clawprof-hard"}


@pytest.mark.cluster
def test_it_runs_on_a_cluster_and_resumes_after_a_kill(run, model, items, tmp_path):
    def hang_in_the_trajectory(request):
        return Reply(hang=True) if items[TRAJECTORY].instruction in request.prompt else oracle(request)

    oracle, rows = Oracle(items), tmp_path / "r" / "tasks.jsonl"
    model.behaviour.script = hang_in_the_trajectory
    with cluster() as workers:
        workers.worker("a", threads=2)
        options = (*VARIANT, "--task", f"{TARGET},{TRAJECTORY}", "--output", tmp_path, "--run-name", "r")
        with subprocess.Popen([*CLAWPROF, "suite", "run", "cua", *options, "--scheduler", workers.address]) as first:
            wait_for(lambda: (rows.exists() and rows.read_bytes()) or first.poll() is not None, 600)
            assert first.poll() is None
            before = rows.read_bytes()
            first.kill()
        model.behaviour.script = oracle
        report = run("--resume", "--scheduler", workers.address).json
    assert (report["score"], report["graded"], report["dataset"]) == (100, 2, "clawprof-hard")
    asked = sum(items[TARGET].instruction in served.request.prompt for served in model.served)
    assert (rows.read_bytes().startswith(before), before.count(b"\n"), asked) == (True, 1, 1)


def test_the_calibration_exports_what_a_run_sends(run, model, items, tmp_path):
    model.behaviour.script = Oracle(items)
    run(*VARIANT, "--task", TRAJECTORY)
    (folder := tmp_path / "requests").mkdir()
    cua_calibration.export_item(items[TRAJECTORY], cua_calibration.load_hard_set(), folder)
    exported = [([p.read_text("utf-8")], [p.with_suffix(".png").read_bytes()]) for p in sorted(folder.glob("*.txt"))]
    assert exported == [(served.request.get_texts("user"), served.request.images) for served in model.served]


def test_the_calibration_grades_replies_by_their_neutral_names(items, tmp_path):
    rows = [
        {"request": name, "reply": reply}
        for item in items.values()
        for name, reply in zip(cua_calibration.name_requests(item), answer_perfectly(item), strict=True)
    ]
    (replies := tmp_path / "blind.jsonl").write_text("\n".join(map(json.dumps, reversed(rows))))
    assert cua_calibration.grade(replies, ["--output", str(tmp_path), "--run-name", "r"]) == 0
    report = json.loads((tmp_path / "r" / "bench-report.json").read_bytes())
    assert (report["score"], report["graded"], report["model"]) == (100, len(items), "blind")


@pytest.mark.browser
def test_a_new_recording_of_a_page_has_the_committed_tasks_and_answers(items, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not on the PATH")
    command = [sys.executable, "-B", "-m", "recorder.web", "trains", "--dataset", tmp_path]
    subprocess.run(command, cwd=ROOT / "suites" / "cua", check=True)
    new = items_of(tmp_path)
    assert new.keys() == {name for name in items if name.startswith("trains_")}
    for name, now in new.items():
        was = items[name]
        assert (now.instruction, now.answers, len(now.steps)) == (was.instruction, was.answers, len(was.steps))
