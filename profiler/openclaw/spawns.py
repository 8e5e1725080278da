"""Follow the agent that spawns the tests: find each child, check what was asked for, and time the parent's calls."""

import asyncio
from dataclasses import dataclass, field

from ..base.shapes import Json, number, string, table
from .recorder import Recorder
from .trace import Trace, stream_of, succeeded, text_of

_MAX_CANDIDATES = 50
_SHORTEST_CALL_MS = 30  # A shorter gap is OpenClaw going from one tool of a batch to the next.


def _squeezed(text: str) -> str:
    return "".join(text.split())


@dataclass
class Spawn:
    """What became of one request to call `sessions_spawn`."""

    wanted: Json
    attempted: asyncio.Future[None]
    # Set when the child is known, or the spawn was refused.
    settled: asyncio.Future[None]
    given: Json | None = None
    call_id: str = ""
    trace: Trace | None = None
    # New subagents that may yet turn out to be the child. Dropped as soon as one does.
    candidates: dict[str, Trace] = field(default_factory=dict)

    def altered(self, stored_task: str) -> list[str]:
        """The arguments that differ in a way that would change the measurement."""
        if self.given is None:
            return [] if _squeezed(self.wanted["task"]) in _squeezed(stored_task) else ["task"]
        same = {
            "task": _squeezed(string(self.given, "task")) == _squeezed(self.wanted["task"]),
            "context": self.given.get("context") != "fork",
            "runtime": self.given.get("runtime") != "acp",
            "attachments": not self.given.get("attachments"),
        }
        # Some models fill every optional argument with an empty value.
        same |= {k: (self.given.get(k) or None) == self.wanted.get(k) for k in ("lightContext", "model", "thinking")}
        same["agentId"] = "agentId" not in self.wanted or self.given.get("agentId") == self.wanted["agentId"]
        return [name for name, holds in same.items() if not holds]


class Parent:
    def __init__(self, recorder: Recorder, run_label: str) -> None:
        self.key = ""
        self._recorder, self._run_label = recorder, run_label
        self._spawn: Spawn | None = None
        self._open_tools: set[str] = set()
        self._calling_since: float | None = None
        self._calls: list[tuple[float, float]] = []
        # First, so that the event which identifies a child still reaches its trace.
        recorder.connection.listeners.insert(0, self._on_event)

    def expect(self, arguments: Json) -> Spawn:
        loop = asyncio.get_running_loop()
        self._spawn = Spawn(arguments, loop.create_future(), loop.create_future())
        self._calls.clear()
        return self._spawn

    def model_calls(self, now: float) -> list[tuple[float, float]]:
        """When the parent was waiting for its own model, since the last `expect`."""
        return self._calls + ([(self._calling_since, now)] if self._calling_since else [])

    def _on_event(self, event: str, payload: Json) -> None:
        key, data, stream = string(payload, "sessionKey"), table(payload, "data"), stream_of(event, payload)
        spawn = self._spawn
        if stream == "tool" and not self.key and data.get("name") == "exec":
            if self._run_label in text_of(data.get("result")):  # This session has just been shown our output.
                self._adopt(key)
        elif stream == "tool" and spawn and data.get("name") == "sessions_spawn":
            self._on_spawn_tool(spawn, key, data)
        if key and key == self.key:
            self._time_call(stream, data, number(payload, "ts"))
        elif spawn and not spawn.settled.done() and ":subagent:" in key and key not in self._recorder.own_sessions:
            self._on_subagent(spawn, key, event, payload)

    def _adopt(self, key: str) -> None:
        self.key = key
        self._recorder.own_sessions.add(key)

    def _on_spawn_tool(self, spawn: Spawn, key: str, data: Json) -> None:
        if data.get("phase") == "start" and spawn.given is None:
            given = table(data, "args")
            if key == self.key or given.get("label") == spawn.wanted["label"]:
                self._adopt(key)
                spawn.given, spawn.call_id = given, string(data, "toolCallId")
                _resolve(spawn.attempted)
        elif data.get("phase") == "result" and data.get("toolCallId") == spawn.call_id and not spawn.settled.done():
            child = string(data, "result", "details", "childSessionKey")
            self._settle(spawn, child if succeeded(data) else "")

    def _on_subagent(self, spawn: Spawn, key: str, event: str, payload: Json) -> None:
        labelled = spawn.wanted["label"] in (payload.get("label"), string(payload, "session", "label"))
        if labelled or _squeezed(spawn.wanted["task"]) in _squeezed(text_of(payload.get("message"))):
            self._settle(spawn, key)
        elif len(spawn.candidates) < _MAX_CANDIDATES:
            spawn.candidates.setdefault(key, Trace(key)).feed(event, payload)

    def _settle(self, spawn: Spawn, child: str) -> None:
        if child:
            spawn.trace = self._recorder.watch(spawn.candidates.get(child) or Trace(child))
        spawn.candidates.clear()
        _resolve(spawn.attempted)
        _resolve(spawn.settled)

    def _time_call(self, stream: str, data: Json, at: float | None) -> None:
        """The parent waits for its model whenever it is running and has no tool open."""
        phase = f"{stream}.{data.get('phase', '')}"
        if at is None:
            return
        if phase == "tool.start":
            self._open_tools.add(string(data, "toolCallId"))
        elif phase == "tool.result":
            self._open_tools.discard(string(data, "toolCallId"))
        elif phase == "lifecycle.start":
            self._open_tools.clear()
        if phase in ("tool.result", "lifecycle.start") and not self._open_tools:
            self._calling_since = at
        elif phase in ("tool.start", "usage.", "lifecycle.finishing", "lifecycle.end", "lifecycle.error"):
            if self._calling_since is not None and at - self._calling_since >= _SHORTEST_CALL_MS:
                self._calls.append((self._calling_since, at))
            self._calling_since = None


def _resolve(future: asyncio.Future[None]) -> None:
    if not future.done():
        future.set_result(None)
