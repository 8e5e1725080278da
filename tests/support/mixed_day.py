"""A day of real use on an onboarded gateway, with the simulator's bill beside what `history` makes of it."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from profiler.core.json_access import Json, get_dicts, get_string
from profiler.openclaw.releases import PINNED_VERSION, Release
from profiler.simulator import answers
from profiler.simulator.behaviour import Behaviour
from profiler.simulator.chat import Reply, Request, reply_with_tool_call
from profiler.speed import prompts
from tests.support.onboarding import SETUPS, onboarded
from tests.support.rig import Rig

_LONG_TEXT = "The quarterly figures went up in the north, and down in the south. " * 200
_STOPPED_TASK, _CALLS_BEFORE_STOP = "Keep counting.", 3


@dataclass(frozen=True)
class Day:
    billed: dict[str, int]  # By step.
    retry_ms: float
    history: Json
    history_by_rpc: Json  # As from another machine.
    printed: str


def _script(failures: list[Reply]) -> Callable[[Request], Reply]:
    delegated = False  # Codex repeats the user's message when it announces the subagent's result.

    def script(request: Request) -> Reply:
        nonlocal delegated
        if failures:
            return failures.pop(0)
        if not delegated and "Delegate this" in "".join(request.get_texts("user")[-2:]):
            delegated = True
            return reply_with_tool_call("sessions_spawn", task="Count to one.", cleanup="delete")
        if _STOPPED_TASK in "".join(request.get_texts("user")):
            done = len(request.get_texts("tool"))
            return reply_with_tool_call("exec", command=f"echo {done}" if done + 1 < _CALLS_BEFORE_STOP else "sleep 9")
        return answers.answer_benchmark(request)

    return script


def _quiet(rig: Rig) -> None:
    """Wait until no call has come for a while: a subagent or a job ends after the turn that started it."""
    seen = -1
    while seen != len(rig.model.served) or any(
        s.get("hasActiveRun") for s in get_dicts(rig.call("sessions.list"), "sessions")
    ):
        seen = len(rig.model.served)
        time.sleep(2)


def _run_job(rig: Rig, times: int) -> None:
    job = rig.call(
        "cron.add",
        name="news",
        schedule={"kind": "every", "everyMs": 3_600_000},
        sessionTarget="isolated",
        payload={"kind": "agentTurn", "message": "1. Call exec with `echo news`"},
        delivery={"mode": "none"},
    )
    for done in range(times):
        rig.call("cron.run", id=get_string(job, "id"), mode="force")
        while len(get_dicts(rig.call("cron.runs", id=get_string(job, "id")), "entries")) <= done:
            time.sleep(0.5)


def _stop_turn(rig: Rig, key: str) -> None:
    """Start a turn, and stop it as the user would while its last tool runs."""
    last_call, deadline = len(rig.model.served) + _CALLS_BEFORE_STOP, time.monotonic() + 120
    rig.call("chat.send", message=_STOPPED_TASK, sessionKey=key, idempotencyKey=str(uuid.uuid4()))
    while len(rig.model.served) < last_call:
        assert time.monotonic() < deadline, "the turn never reached its last tool"
        time.sleep(0.1)
    time.sleep(2)
    assert rig.call("chat.abort", sessionKey=key)["aborted"]


def live_a_day(setup: str, version: str = PINNED_VERSION) -> Day:
    """Call it through `namespace.isolated`."""
    failures: list[Reply] = []
    behaviour = Behaviour(tokens_per_s=500, first_token_s=0.2, script=_script(failures))
    own_runtime = SETUPS[setup].runtime == "openclaw"

    def with_scheduler(rig: Rig) -> Json:
        del rig.gateway.env["OPENCLAW_SKIP_CRON"]
        return {}

    with onboarded(setup, behaviour, with_scheduler, version) as rig:
        billed: dict[str, int] = {}

        def step(name: str) -> None:
            _quiet(rig)
            billed[name] = sum(served.billed_tokens for served in rig.model.served) - sum(billed.values())

        for message in ("Hello.", "1. Call exec with `echo hi`", "Thank you."):
            rig.chat(message, "agent:main:chat")
        step("a chat")
        if Release(version).stores_in_sqlite and own_runtime:
            for key in ("agent:main:fork-1", "agent:main:fork-2"):
                rig.call("sessions.create", parentSessionKey="agent:main:chat", fork=True, key=key)
                rig.chat("And in this branch?", key)
            step("two forks")
        _run_job(rig, 3)
        step("three runs of a job")
        rig.chat("Delegate this.", "agent:main:parent")
        step("a subagent that is cleaned up")
        first = len(rig.model.served)
        if Release(version).retries_in_library:  # It tries again only when told to wait, or after a server error.
            failures += [Reply(status=429, headers={"Retry-After": "2"}), Reply(status=500)]
        else:
            failures += [
                Reply(status=429),
                Reply("Half of a reply", breaks_off=True) if own_runtime else Reply(status=500),
            ]
        rig.chat("Try hard.", "agent:main:retried")
        retry_ms = rig.model.served[-1].arrived_at - rig.model.served[first].arrived_at
        step("a turn with retries")
        failures += [Reply("A name may have at most 512 characters.", status=400)] * 8
        rig.chat("This one fails.", "agent:main:failed")
        failures.clear()
        step("a failed turn")
        _stop_turn(rig, "agent:main:stopped")
        step("a stopped turn")
        asked = prompts.build_question("1", 1, run_id="0" * 8, language="zh", error_url="", folder="").prompt
        rig.chat(asked, "agent:main:quoting")
        rig.call("sessions.delete", key="agent:main:quoting")
        step("a deleted chat that quoted a test")
        if own_runtime:
            for number in range(8):
                rig.chat(f"Part {number}. {_LONG_TEXT}", "agent:main:long")
            step("a long chat")
            rig.call("sessions.compact", key="agent:main:long")
            step("its compaction")
        afar = {"OPENCLAW_GATEWAY_URL": rig.gateway.endpoint.url}
        afar |= {"OPENCLAW_GATEWAY_TOKEN": rig.gateway.endpoint.secrets[0].value, "CLAUDE_CONFIG_DIR": "/nowhere"}
        rig.json("history")  # The gateway works out its own totals on the first request, which can take a while.
        return Day(billed, retry_ms, rig.json("history"), rig.json("history", **afar), rig.cli("history").stdout)
