"""Slow turns to plant on a real gateway. Each gives the time that its cause really took, by the simulator's record."""

import json
import sys
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from profiler.core import writing
from profiler.core.json_access import Json, get_dicts
from profiler.simulator.behaviour import Behaviour, ServedCall
from profiler.simulator.chat import Reply, Request, reply_with_tool_call
from tests.support.rig import Rig

# Long enough that a few tenths of a second on a busy machine stay within 5% of it.
SLOW_S = 20
_CHILD_TASK = "Count slowly."
_LONG_TEXT = "The quarterly figures went up in the north, and down in the south. " * 400
_HOOK = """async (event) => {
  if (/Slow hook[.]\\s*$/.test(event.prompt ?? "")) await new Promise(done => setTimeout(done, %d));
  if (/Block the gateway[.]\\s*$/.test(event.prompt ?? "")) for (const end = Date.now() + 25000; Date.now() < end; );
}"""


def sleep_command(seconds: float) -> Reply:
    """Claude Code refuses a long bare `sleep`."""
    return reply_with_tool_call(
        "exec", command=f'{sys.executable} -c "import time; time.sleep({seconds})"', yieldMs=90_000
    )


@dataclass
class Script:
    """Gives the queued replies in order, and then "OK". A subagent with the slow task sleeps first."""

    replies: list[Reply | Callable[[], Reply]] = field(default_factory=list)
    child_calls: list[Request] = field(default_factory=list)

    def __call__(self, request: Request) -> Reply:
        asked = "".join(request.get_texts("user"))
        if _CHILD_TASK in asked and "You are running as a subagent" in asked and "Delegate" not in asked:
            self.child_calls.append(request)
            return Reply("Counted.") if request.get_texts("tool") else sleep_command(SLOW_S)
        reply = self.replies.pop(0) if self.replies else Reply("OK")
        return reply() if callable(reply) else reply


def prepare(rig: Rig) -> Json:
    """Turn the scheduler on, allow two turns at once, and add a plugin whose hook is slow on request."""
    del rig.gateway.env["OPENCLAW_SKIP_CRON"]
    folder, name = rig.gateway.home / "slow-hook", "slow-hook"
    files = {
        "package.json": {
            "name": name,
            "version": "1.0.0",
            "type": "module",
            "openclaw": {"extensions": ["./index.js"]},
        },
        "openclaw.plugin.json": {"id": name, "activation": {"onStartup": True}, "configSchema": {"type": "object"}},
    }
    for file, content in files.items():
        writing.write_atomically(folder / file, json.dumps(content))
    register = f'register(api) {{ api.on("before_prompt_build", {_HOOK % (SLOW_S * 1000)}, {{timeoutMs: 60000}}) }}'
    writing.write_atomically(folder / "index.js", f'export default {{id: "{name}", {register}}}')
    entry = {"enabled": True, "hooks": {"allowConversationAccess": True}}
    plugins = {"load": {"paths": ["~/slow-hook"]}, "entries": {name: entry}}
    return {"agents": {"defaults": {"maxConcurrent": 2}}, "plugins": plugins}


class Planter:
    def __init__(self, rig: Rig) -> None:
        self.rig, self.script = rig, Script()
        rig.model.behaviour = Behaviour(tokens_per_s=500, first_token_s=0.2, script=self.script)

    @property
    def served(self) -> list[ServedCall]:
        return self.rig.model.served

    def send(self, message: str, key: str) -> float:
        """Send a message as the web chat does, and return when the gateway took it."""
        self.rig.call("chat.send", message=message, sessionKey=key, idempotencyKey=str(uuid.uuid4()))
        return time.time() * 1000

    def wait_for_calls(self, count: int) -> None:
        deadline = time.monotonic() + 180
        while len(self.served) < count or not (
            self.served[count - 1].last_token_at or self.served[count - 1].status != 200
        ):
            assert time.monotonic() < deadline, f"only {len(self.served)} of {count} calls came"
            time.sleep(0.1)

    def wait_until_idle(self, calls: int = 1) -> None:
        self.wait_for_calls(calls)
        while any(row.get("hasActiveRun") for row in get_dicts(self.rig.call("sessions.list"), "sessions")):
            time.sleep(0.5)

    def begin(self, key: str, *replies: Reply | Callable[[], Reply]) -> None:
        """Give the session a first turn, which pays for starting things, and queue the replies of the next."""
        self.served.clear()
        self.send("Hello.", key)
        self.wait_until_idle()
        self.served.clear()
        self.script.replies[:] = replies

    def slow_tool(self, key: str) -> float:
        self.begin(key, sleep_command(SLOW_S))
        self.send("Work on it.", key)
        self.wait_until_idle(2)
        return self.served[1].arrived_at - self.served[0].last_token_at

    def slow_model(self, key: str) -> float:
        self.begin(key)
        self.rig.model.behaviour.first_token_s = SLOW_S
        self.send("Think about it.", key)
        self.wait_until_idle()
        self.rig.model.behaviour.first_token_s = 0.2
        return self.served[0].last_token_at - self.served[0].arrived_at

    def slow_hook(self, key: str) -> float:
        """The truth is the whole time to the request, since the hook is only a part of the preparation."""
        self.begin(key)
        sent_at = self.send("Slow hook.", key)
        self.wait_until_idle()
        return self.served[0].arrived_at - sent_at

    def retries(self, key: str, status: int = 429) -> float:
        self.begin(key, *[Reply(status=status, headers={"Retry-After": "8"})] * (2 if status == 429 else 24))
        count = len(self.script.replies)
        self.send("Try hard.", key)
        self.wait_until_idle(count + 1)
        return self.served[count].arrived_at - self.served[0].arrived_at

    def compaction(self, key: str) -> float:
        for number in range(5):
            self.rig.chat(f"Part {number}. {_LONG_TEXT}", key)

        def pace(seconds: float, reply: Reply) -> Callable[[], Reply]:
            def give() -> Reply:
                self.rig.model.behaviour.first_token_s = seconds
                return reply

            return give

        message = "This model's maximum context length is 128000 tokens. However, you requested 200000 tokens."
        overflow = Reply(message, status=400, error_code="context_length_exceeded")
        self.begin(key, overflow, pace(SLOW_S, Reply("A summary.")), pace(0.2, Reply("OK")))
        self.send("Go on.", key)
        self.wait_until_idle(3)
        return self.served[-2].last_token_at - self.served[0].arrived_at

    def queue_in_session(self, key: str) -> float:
        self.begin(key, sleep_command(SLOW_S + 4))
        self.send("Work on it.", key)
        self.wait_for_calls(1)
        sent_at = self.send("And then this.", key)
        self.wait_until_idle(2)
        # OpenClaw steers the message into the running turn where it can, and else lets that turn end first.
        answering = next(call for call in self.served if "And then this." in "".join(call.request.get_texts("user")))
        earlier = self.served[self.served.index(answering) - 1]
        return (answering.arrived_at if earlier is self.served[0] else earlier.last_token_at) - sent_at

    def queue_for_slot(self, key: str) -> float:
        self.begin(key, *[sleep_command(SLOW_S + 4)] * 2)
        for other in ("agent:main:busy-1", "agent:main:busy-2"):
            self.send("Work on it.", other)
        self.wait_for_calls(2)
        sent_at = self.send("Me too.", key)
        self.wait_until_idle(5)
        return self.served[2].last_token_at - sent_at

    def subagent(self, key: str) -> float:
        self.begin(
            key, reply_with_tool_call("sessions_spawn", task=_CHILD_TASK), reply_with_tool_call("sessions_yield")
        )
        self.script.child_calls.clear()
        self.send("Delegate this.", key)

        def list_child_calls() -> list[ServedCall]:
            return [call for call in self.served if any(call.request is one for one in self.script.child_calls)]

        deadline = time.monotonic() + 180
        while len(list_child_calls()) < 2 or self.served[-1] is list_child_calls()[-1]:
            assert time.monotonic() < deadline, "the subagent's result never came back"
            time.sleep(0.2)
        self.wait_until_idle(len(self.served))
        return list_child_calls()[-1].last_token_at - self.served[0].last_token_at


# Each with the cause that `turn` should name.
PLANTS: dict[str, tuple[Callable[[Planter, str], float], str]] = {
    "a slow tool": (Planter.slow_tool, "tool"),
    "a slow model": (Planter.slow_model, "model"),
    "a slow hook": (Planter.slow_hook, "prep"),
    "retries": (Planter.retries, "retry"),
    "a compaction": (Planter.compaction, "compaction"),
    "a queue in the session": (Planter.queue_in_session, "queue"),
    "a queue for a slot": (Planter.queue_for_slot, "queue"),
    "a subagent": (Planter.subagent, "subagent"),
}


@dataclass(frozen=True)
class Explained:
    true_ms: float
    billed_tokens: int
    shown: Json


def explain(planter: Planter, name: str) -> Explained:
    key = f"agent:main:whatsapp:direct:+1555010{uuid.uuid4().int % 10_000:04}"
    plant, _ = PLANTS[name]
    is_codex = name == "retries" and "codex" in planter.rig.gateway.endpoint.config.data.get("plugins", {}).get(
        "entries", {}
    )
    true_ms = planter.retries(key, 500) if is_codex else plant(planter, key)  # Codex does not try again after a 429.
    billed = sum(call.billed_tokens for call in planter.served)
    return Explained(true_ms, billed, planter.rig.json("turn", "--last", "--session", key))


def list_plants(setup: str, version: str) -> list[str]:
    """Other runtimes compact by themselves, and Claude Code takes none of the gateway's slots.

    On 2026.7.1-2, a second message from the web chat makes the running turn fail.
    """
    absent = {"codex": ["a compaction"], "claude-code": ["a compaction", "a queue for a slot"]}
    absent["2026.7.1-2"] = ["a queue in the session"]
    return [name for name in PLANTS if name not in absent.get(setup, []) + absent.get(version, [])]
