"""One cell of the conformance matrix: our figures beside the simulator's record."""

import sys
from dataclasses import dataclass, replace
from datetime import datetime

import psutil

from profiler.core.json_access import Json
from profiler.simulator import answers
from profiler.simulator.behaviour import Behaviour
from profiler.simulator.chat import Reply, Request, reply_with_tool_call
from profiler.speed.findings.diagnose import diagnose
from profiler.speed.results.schema import Result
from profiler.speed.scoring.formula import compute_score
from tests.support import recorded_run
from tests.support.conformance_cases import CASES, SPEED, USUAL, Case
from tests.support.onboarding import SETUPS, onboarded
from tests.support.rig import CLAWPROF
from tests.support.scripted_agent import Agent

# Our own count of Test 1's reply is 37% above the simulator's, whose tokens hold two Chinese characters.
_OTHER_TOKENIZER = 0.4
# These describe the machine that the cell ran on, and may well be true of it.
_OF_THE_MACHINE = {"busy_host", "slow_prep", "slow_chat_prep", "gateway_strain", "slow_search"}


@dataclass(frozen=True)
class Figure:
    name: str
    ours: object
    true: object
    right: bool


def _close(name: str, ours: float | None, true: float, share: float, slack: float = 0) -> Figure:
    return Figure(
        name, ours and round(ours), round(true), ours is not None and abs(ours - true) <= share * true + slack
    )


def _equal(name: str, ours: object, true: object) -> Figure:
    return Figure(name, ours, true, ours == true)


def counts(result: Result, served: list[Json], case: Case, setup: str) -> list[Figure]:
    """What does not depend on how busy the machine was."""
    answered = [call for call in served if call["status"] == 200 and not call["broke_off"]]
    essay = [call for call in answered if call["is_essay"]][-1]
    findings = sorted({finding.id for finding in diagnose(result).findings} - _OF_THE_MACHINE)
    held = {"held_back"} if setup == "claude-5" and "held_back" in findings else set()
    statuses = {test.id: test.policy or test.status for test in result.tests}
    return [
        Figure("scored", bool(compute_score(result)), True, compute_score(result) is not None),
        _equal("runtime", result.model.runtime, SETUPS[setup].runtime),
        Figure("model", result.model.name, case.model, result.model.name.endswith(case.model)),
        _equal("tests", statuses, dict.fromkeys(range(1, 7), "ok") | case.skipped),
        _equal("findings", findings, sorted({*case.findings, *held})),
        _close(
            "output",
            result.tests[0].output_tokens,
            essay["output_tokens"],
            _OTHER_TOKENIZER if case.counted_by_us else 0,
        ),
        _close("prompt", result.initial_ctx_tokens, answered[0]["prompt_tokens"], 0.1 if case.prompt_estimated else 0),
    ]


def timings(result: Result, spawned: dict[str, float], served: list[Json], case: Case, setup: str) -> list[Figure]:
    essay, pool = result.select_turns("1")[0], result.select_turns("2")[0]
    asked = [call for call in served if call["is_pool"]]
    true_speed = case.behaviour().tokens_per_s
    if result.decode_tok_s is None:
        may_be_unknown = setup in case.decode_unknown or setup == "claude-5"
        decode = Figure(
            "decode", result.unknown.get("decode_tok_s"), true_speed, may_be_unknown and bool(result.unknown)
        )
    else:  # In our own tokens, where the provider's count is no good.
        decode = _close("decode", result.decode_tok_s, true_speed, _OTHER_TOKENIZER if case.counted_by_us else 0.05)
    last = [call for call in served if call["is_essay"]][-1]
    reasoning_ms = last["reasoning_tokens"] / SPEED * 1000
    # A reply that is held back has no stream to time. Its reasoning is then what our count of the text leaves over,
    # and without a vocabulary that count is 224 for 163, which leaves 89 of 150 tokens.
    reasoning_tolerance = 0.42 if setup == "claude-5" else 0.05
    return [
        decode,
        _close("prep_ms", pool.prep_ms, asked[0]["arrived_at"] - spawned["2"], 0, 250),
        _close("retry_ms", pool.sum_by_phase()["retry"], asked[-1]["arrived_at"] - asked[0]["arrived_at"], 0, 250),
        _close("reasoning_ms", essay.sum_by_phase()["reasoning"], reasoning_ms, reasoning_tolerance, 50),
    ]


def replayed(case: str, setup: str) -> list[Figure]:
    recording = recorded_run.load(case, setup)
    (result, spawned), served = recorded_run.replay(recording), recording["served"]
    return counts(result, served, CASES[case], setup) + timings(result, spawned, served, CASES[case], setup)


def record(setup: str, cases: list[str]) -> None:
    """On one gateway, so at most one of the cases may have settings. Call it through `namespace.isolated`."""
    with onboarded(setup, replace(USUAL), CASES[cases[0]].settings or (lambda _: {})) as rig:
        rig.chat("hello")
        for name in cases:
            print(f"{setup}: {name}", file=sys.stderr)
            rig.model.behaviour = CASES[name].behaviour()
            recorded_run.save(name, setup, recorded_run.record(rig))


@dataclass(frozen=True)
class SkillRun:
    reply: str
    metrics: Json
    served: list[Json]
    runtime_processes: int  # Those of Claude Code that began during the run and outlived it. The chat's own is older.
    history: Json
    refusal: str  # What the agent is told when it tries `clawprof run` itself.


def ask_for_benchmark(setup: str) -> SkillRun:
    """Say "run benchmark" as a fresh gateway's first message. Call it through `namespace.isolated`."""
    with onboarded(setup, replace(USUAL)) as rig:
        skill = next(rig.gateway.home.glob(".openclaw/skills/*")) / "SKILL.md"
        reply = rig.ask_agent(Agent(skill_file=str(skill)))
        if not any(rig.results.glob("*.json")):
            raise RuntimeError(f"No result. The agent said: {reply}")
        served, metrics = recorded_run.served(rig), rig.latest()
        began = datetime.fromisoformat(metrics["run"]["started_at"].replace("Z", "+00:00")).timestamp()
        processes = [process.info for process in psutil.process_iter(["cmdline", "create_time"])]
        alive = sum("--session-id" in process["cmdline"] and process["create_time"] > began for process in processes)
        history = rig.json("history")
        attempt = reply_with_tool_call("exec", command=" ".join([*CLAWPROF, "run"]), yieldMs=60_000)
        rig.model.behaviour.script = lambda asked: Reply(said[-1]) if (said := asked.get_texts("tool")) else attempt
        return SkillRun(reply, metrics, served, alive, history, rig.chat("Run it yourself."))


def run_with_a_looping_test(setup: str) -> tuple[Json, list[int]]:
    """Return the result, and the bill of each call of the test that loops. Call it through `namespace.isolated`."""

    def loop(request: Request) -> Reply:
        if request.match("node --version"):
            return reply_with_tool_call("exec", command=f"seq {500 + len(request.messages)}")
        return answers.answer_benchmark(request)

    # Claude Code goes on for about half a second after an abort, in which a faster model would answer several times.
    with onboarded(setup, Behaviour(tokens_per_s=2000, first_token_s=0.6, script=loop)) as rig:
        rig.cli("run", "--rounds", "1")
        return rig.latest(), [one.billed_tokens for one in rig.model.served if one.request.match("node --version")]
