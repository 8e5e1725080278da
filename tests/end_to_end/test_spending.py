"""A model that loops on a tool, under the default limits and under the user's own."""

import json
import subprocess
import time
from dataclasses import replace

import pytest

from profiler.simulator import answers
from profiler.simulator.chat import reply_with_tool_call
from tests.end_to_end.conftest import QUICK
from tests.support.rig import CLAWPROF, running
from tests.support.scripted_agent import Agent

pytestmark = pytest.mark.gateway


def loops_on(cue, command="echo again"):
    def script(request):
        # OpenClaw's own loop detection sees only calls that repeat exactly.
        again = reply_with_tool_call("exec", command=f"{command} {len(request.messages)}")
        return again if request.match(cue) else answers.answer_benchmark(request)

    return script


def billed(rig):
    return [served.billed_tokens for served in rig.model.served]


def statuses(rig):
    return [(test["status"], test["reason"]) for test in rig.latest()["tests"]]


ONE_LOOPED = [*[("ok", None)] * 4, ("failed", "token_limit"), ("ok", None)]


@pytest.mark.parametrize(
    ("command", "counts"), [("echo again", True), pytest.param("seq 5000; echo", False, marks=pytest.mark.long)]
)
def test_a_looping_test_fails_and_the_round_goes_on(rig, command, counts):
    rig.model.behaviour.script, rig.model.behaviour.reports_usage = loops_on("node --version", command), counts
    done = rig.cli("run", "--rounds", "1")
    assert (done.returncode, statuses(rig)) == (0, ONE_LOOPED)
    assert sum(billed(rig)) < 400_000
    assert "It stops at" in done.stderr


def test_the_skill_stops_a_looping_test_too(rig):
    assert "Score" in rig.ask_agent(Agent(subagent=loops_on("node --version")))
    assert statuses(rig) == ONE_LOOPED
    assert sum(billed(rig)) <= 600_000


@pytest.mark.long
@pytest.mark.parametrize("version", ["2026.7.1-2", "2026.5.22"])
def test_the_skill_stops_a_looping_test_on_a_release_that_refuses_an_abort(version):
    def count_looping_calls():
        return sum(bool(served.request.match("量子纠缠")) for served in rig.model.served)

    with running(version, replace(QUICK)) as rig:
        reply = rig.ask_agent(Agent(options="--max-tokens 250000", subagent=loops_on("量子纠缠")))
        assert "limit of 250,000 tokens" in reply
        looping_calls = count_looping_calls()
        time.sleep(5)
        assert count_looping_calls() == looping_calls > 3
        assert sum(billed(rig)[:-1]) <= 250_000


def test_a_run_stops_in_flight_at_the_users_limit_and_keeps_what_it_measured(rig):
    rig.model.behaviour.script = loops_on("水池")
    done = rig.cli("run", "--max-tokens", "100000", "--json")
    shown = json.loads(done.stdout)
    assert (done.returncode, shown["metrics"]["run"]["stopped"]) == (3, "max_tokens")
    assert 70_000 < sum(billed(rig)[:-1]) <= 100_000
    assert [test["status"] for test in shown["metrics"]["tests"][:2]] == ["ok", "skipped"]


def test_the_skills_limit_counts_the_agents_own_calls_and_not_those_of_a_longer_chat(rig):
    rig.chat("Read this. " + "The figures went up in the north. " * 9000)
    assert billed(rig)[-1] > 80_000
    rig.model.served.clear()
    assert "limit of 250,000 tokens" in rig.ask_agent(Agent(options="--max-tokens 250000"))
    assert 150_000 < sum(billed(rig)[:-1]) <= 250_000
    assert rig.latest()["gen_tok_s"] > 0


def test_a_closed_pipe_loses_no_run(rig):
    before = set(rig.results.glob("*"))
    command = [*CLAWPROF, "run", "--rounds", "1", "--error-url", rig.model.error_url]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=rig.gateway.env, cwd=rig.gateway.home, **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
    assert process.returncode == 0
    assert sorted(path.suffix for path in set(rig.results.glob("*")) - before) == [".html", ".json"]
    assert {status for status, _ in statuses(rig)} == {"ok"}
