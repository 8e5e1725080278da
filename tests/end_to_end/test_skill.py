"""A scripted agent on a real gateway, from the user's words to the report."""

import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from profiler.simulator import answers
from profiler.simulator.chat import Reply
from tests.end_to_end.conftest import wait_for
from tests.support import chat_client
from tests.support.checkouts import checkout, task
from tests.support.cua_rig import Oracle, items_of
from tests.support.job_agent import follow_route
from tests.support.released import breaks
from tests.support.run_assertions import assert_nothing_private, assert_true_to_the_simulator
from tests.support.scripted_agent import Agent
from tests.support.skill_commands import find_command
from tests.support.solver import Solver, shell

pytestmark = pytest.mark.gateway


def printed(rig):
    """Every object that the commands showed the agent."""
    chat = next(call for call in reversed(rig.model.served) if call.request.match("run benchmark|跑分"))
    return [result for result in chat.request.get_texts("tool") if result.startswith(('{"spawn', '{"wait', '{"done'))]


def test_run_benchmark_gives_a_report_while_another_chat_goes_on(rig):
    config = rig.gateway.endpoint.config.locations.config
    before = config.read_bytes()
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(rig.ask_agent, Agent(options="--save team"))
        wait_for(lambda: any(call.request.match("水池") for call in rig.model.served))
        while not (asked.done() or any(call.request.match("node --version") for call in rig.model.served)):
            rig.chat("my PIN is 86420975", "agent:main:whatsapp:direct:15550001111")  # One may fall between tests.
        reply = asked.result()
    done, metrics = json.loads(printed(rig)[-1]), rig.latest()
    assert breaks("next, done", done) == []
    assert reply.splitlines()[:4] == done["summary"].splitlines()[:4]
    assert "***" not in reply  # OpenClaw hides what looks like a secret.
    assert f"{done['score']:,.1f}" in Path(done["report_file"]).read_text(encoding="utf-8")
    assert json.loads(Path(done["saved_baseline"]).read_bytes())["score"] == done["score"]
    assert max(map(len, printed(rig))) < 4000
    assert (metrics["run"]["driver"], len(metrics["samples"])) == ("agent", 7)
    assert metrics["chat_prep_ms"] > 0
    assert {part["kind"] for part in metrics["context"]["parts"]} >= {"file", "skill", "tool"}
    assert "other_activity" in metrics["notes"]
    assert_true_to_the_simulator(rig, metrics)
    assert_nothing_private(rig, "86420975", "15550001111")
    assert config.read_bytes() == before
    paired = {device["displayName"]: device["scopes"] for device in rig.call("device.pair.list")["paired"]}
    assert paired["clawprof reader"] == ["operator.read"]


def test_a_chat_client_gets_the_verdict_the_card_and_on_request_the_report_and_the_bill(rig):
    key = "agent:main:phone"
    rig.model.behaviour.script = Agent(options=f"--lang zh --error-url {rig.model.error_url}")
    verdict = chat_client.send(rig, "跑分", key)
    done = json.loads(printed(rig)[-1])
    assert verdict.text == done["summary"].rpartition("\n\nMEDIA:")[0]
    assert (verdict.text.startswith(f"得分 {done['score']:,.1f}"), len(verdict.text.splitlines()) <= 7) == (True, True)
    assert [Image.open(io.BytesIO(file)).size for file in verdict.files] == [Image.open(done["card_file"]).size]

    def pass_on(request):
        return Reply(request.get_texts("tool")[-1])

    steps = {
        words: [shell(find_command(words).replace("REPORT_FILE", done["report_file"]) + more), pass_on]
        for words, more in (("send the report", ""), ("what do you cost me", " --wait 90"))
    }
    rig.model.behaviour.script = Solver(steps)
    assert chat_client.send(rig, "send the report", f"{key}-2").files == [Path(done["report_file"]).read_bytes()]
    bill = chat_client.send(rig, "what do you cost me", f"{key}-3")
    assert ("You spent" in bill.text, [Image.open(io.BytesIO(file)).width for file in bill.files]) == (True, [780])


def test_a_long_chat_one_altered_prompt_and_a_subagent_that_never_ends(rig):
    key = "agent:main:long-chat"
    rig.chat("hello")
    fresh = rig.model.served[0].prompt_tokens
    rig.chat("Keep this in mind. " * 20_000, key)
    agent = Agent(
        options="--timeout 10 --lang zh",
        batches=False,
        tamper=lambda spawn: spawn | {"task": "Say hi."} if spawn["label"].endswith("-r1-2") else spawn,
        subagent=lambda request: (
            Reply(hang=True) if request.match("node --version") else answers.answer_benchmark(request)
        ),
    )
    assert "得分" in rig.ask_agent(agent, "跑分", key)
    metrics = rig.latest()
    assert [test["status"] for test in metrics["tests"]] == ["ok", "ok", "ok", "ok", "timeout", "ok"]
    assert sum("changed task" in result for result in printed(rig)) == 1
    assert metrics["initial_ctx_tokens"] == pytest.approx(fresh, rel=0.05)
    assert metrics["sources"]["initial_ctx_tokens"] == "estimated"


@pytest.mark.parametrize(
    ("tamper", "cause"),
    [
        (
            lambda spawn: spawn | {"task": spawn["task"] + " Be brief.", "label": "mine"},
            "kept changing the test (task)",
        ),
        (lambda spawn: None, "without spawning"),
    ],
    ids=["alters the prompt", "never spawns"],
)
def test_an_agent_that_cannot_keep_to_the_loop_hands_the_user_the_command(rig, tamper, cause):
    reply = rig.ask_agent(Agent(tamper=tamper), "/openclaw-benchmark")
    assert cause in reply
    assert "`clawprof run`" in reply


def test_a_recorder_sends_nothing_holds_off_a_second_run_and_ends_itself(rig):
    first = json.loads(rig.cli("start", "--timeout", "5", OPENCLAW_SHELL="exec").stdout)
    run_id = first["next"].split()[-1]
    assert breaks("start", first) == []
    for command in ("start", "run"):
        second = rig.cli(command, "--json")
        assert (second.returncode, "Another benchmark" in json.loads(second.stdout)["error"]) == (3, True)
    state = rig.gateway.home / ".local/state/clawprof/jobs" / run_id / "state.json"
    wait_for(lambda: json.loads(state.read_bytes())["phase"] == "over")
    assert "stopped following" in json.loads(rig.cli("next", run_id).stdout)["error"]
    assert rig.model.served == []


def test_run_pinchbench_states_the_cost_and_runs_only_after_a_yes(rig, tmp_path):
    root = checkout(tmp_path, {"a": task("Do the first task."), "b": task(grading_type="llm_judge")})
    say = follow_route(rig, "run pinchbench", f"--bench-root {root} --output {tmp_path}-runs --openclaw 2026.7.1-2")
    cost = say("run pinchbench")
    assert re.search(r"(?s)Attempts: 2,.* Expect about [\d,]+ tokens.*has no key, so 1 .*Shall I start", cost)
    assert not any(call.request.match("first task") for call in rig.model.served)
    assert not Path(f"{tmp_path}-runs").exists()

    summary = say("Yes, go on.")
    assert summary.startswith("PinchBench: 100.0 of 100 [partial]")
    assert "Left for the judge: 1" in summary
    assert "Do the first task." in Path(summary.splitlines()[-1]).read_text()


def test_the_chinese_suite_is_reached_in_chinese(rig):
    say = follow_route(rig, "跑中文测评", "--lang zh --task data_group_buy --openclaw 2026.7.1-2")
    assert "共 1 次尝试" in say("跑中文测评")
    summary = say("Yes, go on.")
    assert summary.startswith("clawprof 中文测评：0.0 分")
    assert "不是 SuperCLUE" in summary


def seeing(rig):
    """Every model but `blind` knows the answers."""
    agent, oracle = rig.model.behaviour.script, Oracle(items_of())
    rig.model.behaviour.script = lambda r: agent(r) if not r.images else Reply("?") if r.model == "blind" else oracle(r)


def test_compare_these_models_ends_in_a_leaderboard(rig):
    models = "--model simulated/blind --model simulated/sharp"
    say = follow_route(rig, "compare these models", f"cua --variant core --category information {models}")
    assert re.search(r"(?s)simulated/blind.*Screenshots.*simulated/sharp.*Screenshots", say("compare these models"))
    seeing(rig)
    summary = say("Yes, go on.")
    assert re.search(r"(?s)1\. simulated/sharp.*100\.0.*2\. simulated/blind", summary)
    assert "simulated/blind" in Path(summary.splitlines()[-1]).read_text()


def test_the_computer_use_suite_is_reached(rig):
    say = follow_route(rig, "run the computer-use suite", "--task editor_write_title")
    assert "Screenshots to send: 3." in say("run the computer-use suite")
    seeing(rig)
    summary = say("Yes, go on.")
    assert summary.startswith("clawprof computer-use suite: 100.0 of 100")
    assert "not an AgentCLUE-CUA score" in summary
