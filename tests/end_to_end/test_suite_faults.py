"""Suite runs that go wrong, on the release whose gateway starts fastest."""

import json
import re
import signal
from itertools import count, pairwise

import psutil
import pytest

from profiler.simulator.chat import Reply, reply_with_tool_call
from tests.end_to_end.conftest import wait_for
from tests.support.checkouts import checkout, contents, holds, task
from tests.support.solver import Solver, shell
from tests.support.suite_rig import MODEL_KEY, user

pytestmark = pytest.mark.gateway
VERSION = "2026.7.1-2"
RUN = ("suite", "run", "pinchbench")


def asked(rig, pattern):
    return [served for served in rig.model.served if served.request.match(pattern)]


def test_thread_1_a_timeout_stops_the_agent_and_a_dead_gateway_is_replaced(tmp_path):
    slow = task("Go on for ever.", holds("begun.txt", "yes"), timeout_seconds=12)
    root = checkout(tmp_path, {"first": task(), "slow": slow, "doomed": task("Wait here."), "last": task("Be last.")})
    endless = [
        reply_with_tool_call("write", path="begun.txt", content="yes"),
        *(shell(f"sleep 1; echo {n}") for n in range(200)),
    ]
    with user(Solver({"for ever": endless, "Wait here": [Reply(hang=True)]}), VERSION) as rig:
        with rig.popen(*RUN, "--bench-root", root, "--run-name", "r", "--timeout-multiplier", 0.5) as run:
            wait_for(lambda: asked(rig, "Wait here"), 300)
            (gateway,) = [
                p for p in psutil.Process(run.pid).children(recursive=True) if p.name().startswith("openclaw")
            ]
            gateway.kill()
            out, _ = run.communicate()
        rows = rig.rows("r")
        outcomes = [(row["status"], row["reason"], row["score"]) for row in rows]
        assert (run.returncode, outcomes) == (
            0,
            [("ok", None, 1), ("timeout", None, 1), ("error", "gateway_died", None), ("ok", None, 1)],
        )
        assert asked(rig, "for ever")[-1].arrived_at / 1000 < rows[1]["started_at"] + rows[1]["duration_s"]
        assert "for ever" not in (rig.output / "r" / "attempts" / "task_last" / "1" / "transcript.jsonl").read_text()
        assert "The private gateway died" in out

        rig.model.served.clear()
        rig.model.behaviour.script = Solver()
        report = rig.run(root, "r", "--retry-errors")
        assert (report["graded"], report["ungraded"], len(rig.model.served)) == (4, 0, 1)
        assert rig.rows("r")[:4] == rows


@pytest.mark.parametrize("end", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.long)])
def test_a_run_that_was_ended_leaves_nothing_running_and_resumes_without_repeating(tmp_path, end):
    tasks = {"one": task("Do one."), "two": task("Do two.", grading_type="llm_judge"), "three": task("Do three.")}
    root = checkout(tmp_path, tasks)
    with user(Solver({"Do three": [shell("sleep 987")]}), VERSION) as rig:
        verdict, rig.judge.behaviour.script = rig.judge.behaviour.script, lambda _: Reply(hang=True)
        with rig.popen(*RUN, "--bench-root", root, "--run-name", "r") as run:
            wait_for(lambda: rig.judge.served and asked(rig, "Do three"), 300)
            wait_for(lambda: any(p.name() == "sleep" for p in psutil.Process(run.pid).children(recursive=True)))
            family = psutil.Process(run.pid).children(recursive=True)
            assert "Another clawprof" in rig.cli(*RUN, "--resume").stderr
            run.send_signal(end)
            run.communicate()
        wait_for(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family), 30)
        assert run.returncode == (130 if end == signal.SIGINT else -9)
        before = (rig.output / "r" / "tasks.jsonl").read_bytes()
        assert [row["task_id"] for row in rig.rows("r")] == ["task_one"]

        rig.judge.behaviour.script, rig.model.behaviour.script = verdict, Solver()
        assert rig.cli(*RUN, "--resume").returncode == 0
        assert (rig.output / "r" / "tasks.jsonl").read_bytes().startswith(before)
        assert [row["score"] for row in rig.rows("r")] == [1, 0.8, 1]
        assert [len(asked(rig, f"Do {name}")) for name in ("one", "two")] == [1, 1]
        refusal = rig.cli(*RUN, "--resume", "--timeout-multiplier", 2)
        assert (refusal.returncode, "timeout_multiplier = 1" in refusal.stderr) == (2, True)


def test_threads_3_7_9_and_12_samples_in_parallel_on_a_local_server_from_yaml(tmp_path):
    checkout(tmp_path / "bench", {"sanity": task(), "coin": task("Toss it.", holds("side", "heads"))})
    tries = count()
    model = {"id": "Vendor/Model", "reasoning": True, "compat": {"supportsReasoningEffort": True}}
    provider = {"baseUrl": "http://127.0.0.1:9/v1", "apiKey": "${KEY}", "api": "openai-completions", "models": [model]}
    (tmp_path / "models.json").write_text(json.dumps({"providers": {"local": provider}}))
    (tmp_path / "base.yaml").write_text(
        "model-config: models.json\nsamples: 1\nthinking: off\napi_base: ${SERVER}/v1\nparallel: 2\n"
    )
    (tmp_path / "more.yaml").write_text(
        "bench: pinchbench\nbench-root: bench\nsamples: 3\ntask: [task_coin, task_sanity]\n"
    )
    toss = [lambda _: reply_with_tool_call("write", path="side", content=("heads", "tails")[next(tries) % 2])]
    with user(Solver({"Toss it": toss}), VERSION) as rig:
        rig.model.behaviour.first_token_s = 1.5
        files = ("--config", tmp_path / "base.yaml", "--extra-config", tmp_path / "more.yaml")
        done = rig.cli(
            "suite", "run", *files, "--thinking", "high", "--run-name", "r", "--json", SERVER=rig.model.url, KEY="k"
        )
        assert done.returncode == 0, done.stderr
        report, rows = json.loads(done.stdout), sorted(rig.rows("r"), key=lambda row: row["started_at"])
        assert {(s.request.model, s.request.body["reasoning_effort"]) for s in rig.model.served} == {
            ("Vendor/Model", "high")
        }
    assert [row["task_id"] for row in rows] == ["task_coin", "task_sanity"] * 3
    assert any(later["started_at"] < row["started_at"] + row["duration_s"] for row, later in pairwise(rows))
    assert (report["score"], report["pass_k"]) == (83.33, {"1": 83.33, "2": 66.67, "3": 50})
    assert (report["tasks"]["task_coin"]["deviation"], report["categories"]["general"]["tasks"]) == (57.74, 2)
    assert report["tokens_per_attempt"] == pytest.approx(
        sum(s.prompt_tokens + s.output_tokens for s in rig.model.served) / 6, abs=1
    )


@pytest.mark.long
def test_thread_9_a_bare_name_and_an_address_are_enough_and_the_user_may_leave_the_sandbox(tmp_path):
    skill = {"path": "skills/fetch/SKILL.md", "content": "---\nname: fetch\ndescription: Comes with the task.\n---\n"}
    (tmp_path / "outside.txt").write_text("in reach")
    root = checkout(
        tmp_path / "bench", {"reach": task("Fetch it.", holds("got.txt", "in reach"), workspace_files=[skill])}
    )
    with user(Solver({"Fetch it": [shell(f"cp {tmp_path}/outside.txt got.txt")]}), VERSION) as rig:
        report = rig.run(root, "r", "--model", "zz", "--api-base", f"{rig.model.url}/v1", "--no-sandbox")
        assert "Comes with the task." in rig.model.served[0].request.prompt
        assert MODEL_KEY not in rig.model.served[0].request.headers["Authorization"]
    assert (report["model"], report["score"], report["sandbox"]) == ("custom/zz", 100, False)


@pytest.mark.long
def test_a_rejected_key_is_not_the_agents_failure_and_soon_ends_the_run(tmp_path):
    root = checkout(tmp_path, {f"t{number}": task() for number in range(5)})
    with user(version=VERSION) as rig:
        rig.model.behaviour.script = lambda request: Reply(f"Bad key {request.headers['Authorization']}", status=401)
        done = rig.cli(*RUN, "--bench-root", root, "--run-name", "r")
        assert (done.returncode, [(row["reason"], row["score"]) for row in rig.rows("r")]) == (
            3,
            [("model_auth", None)] * 3,
        )
        assert re.search(r"failed 3 attempts in a row \(.*401", done.stderr)
        assert MODEL_KEY not in done.stdout + done.stderr + b"".join(contents(rig.output).values()).decode()
