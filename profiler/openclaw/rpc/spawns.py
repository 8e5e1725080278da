"""Follow the agent that spawns the tests: find each child, check what was asked for, and time the parent's calls."""

import asyncio
from dataclasses import dataclass, field

from ...core.json_access import Json, get_string
from ..events.stream import CallEnded, Event, Lifecycle, SessionEvent, ToolEnded, ToolEvent, ToolStarted
from ..events.trace import Trace
from .recorder import Recorder

_MAX_CANDIDATES = 50
_MIN_CALL_MS = 30  # A shorter gap is OpenClaw going from one tool of a batch to the next.


def _strip_whitespace(text: str) -> str:
    return "".join(text.split())


@dataclass
class Spawn:
    """What became of one request to call `sessions_spawn`."""

    expected_arguments: Json
    attempted: asyncio.Future[None]
    # Set when the child is known, or the spawn was refused.
    settled: asyncio.Future[None]
    actual_arguments: Json | None = None
    call_id: str = ""
    trace: Trace | None = None
    # New subagents that may yet turn out to be the child. Dropped as soon as one does.
    candidates: dict[str, Trace] = field(default_factory=dict)

    def find_altered_arguments(self, stored_task: str) -> list[str]:
        """Return the arguments that the agent changed in a way that would affect the measurement."""
        if self.actual_arguments is None:
            return (
                [] if _strip_whitespace(self.expected_arguments["task"]) in _strip_whitespace(stored_task) else ["task"]
            )
        same = {
            "task": _strip_whitespace(get_string(self.actual_arguments, "task"))
            == _strip_whitespace(self.expected_arguments["task"]),
            "context": self.actual_arguments.get("context") != "fork",
            "runtime": self.actual_arguments.get("runtime") != "acp",
            "attachments": not self.actual_arguments.get("attachments"),
        }
        # Some models fill every optional argument with an empty value.
        same |= {
            k: (self.actual_arguments.get(k) or None) == self.expected_arguments.get(k)
            for k in ("lightContext", "model", "thinking")
        }
        same["agentId"] = (
            "agentId" not in self.expected_arguments
            or self.actual_arguments.get("agentId") == self.expected_arguments["agentId"]
        )
        return [name for name, matches in same.items() if not matches]


class SpawnTracker:
    def __init__(self, recorder: Recorder, run_label: str) -> None:
        self.parent_key = ""
        self.parent_trace = Trace("")
        self._recorder, self._run_label = recorder, run_label
        self._spawn: Spawn | None = None
        self._open_tools: set[str] = set()
        self._calling_since: float | None = None
        self._calls: list[tuple[float, float]] = []
        recorder.listeners.append(self._on_session_event)

    def expect(self, arguments: Json) -> Spawn:
        loop = asyncio.get_running_loop()
        self._spawn = Spawn(arguments, loop.create_future(), loop.create_future())
        self._calls.clear()
        return self._spawn

    def list_model_calls(self, now: float) -> list[tuple[float, float]]:
        """Return the periods in which the parent waited for its own model, since the last `expect`."""
        return self._calls + ([(self._calling_since, now)] if self._calling_since else [])

    def _on_session_event(self, session_event: SessionEvent) -> None:
        key, event, spawn = session_event.session, session_event.event, self._spawn
        if isinstance(event, ToolEnded) and not self.parent_key and event.name == "exec":
            if self._run_label in event.output:  # This session has just been shown our output.
                self._set_parent(key)
        elif isinstance(event, ToolEvent) and spawn and event.name == "sessions_spawn":
            self._on_spawn_tool(spawn, key, event)
        if key and key == self.parent_key:
            if event:
                self.parent_trace.add(event)
                self._time_call(event)
        elif spawn and not spawn.settled.done() and ":subagent:" in key and key not in self._recorder.own_sessions:
            self._on_subagent(spawn, session_event)

    def _set_parent(self, key: str) -> None:
        self.parent_key = key
        self._recorder.own_sessions.add(key)

    def _on_spawn_tool(self, spawn: Spawn, key: str, event: ToolEvent) -> None:
        if isinstance(event, ToolStarted) and spawn.actual_arguments is None:
            if key == self.parent_key or event.arguments.get("label") == spawn.expected_arguments["label"]:
                self._set_parent(key)
                spawn.actual_arguments, spawn.call_id = event.arguments, event.call_id
                _resolve(spawn.attempted)
        elif isinstance(event, ToolEnded) and event.call_id == spawn.call_id and not spawn.settled.done():
            self._settle(spawn, event.child_session if event.ok else "")

    def _on_subagent(self, spawn: Spawn, session_event: SessionEvent) -> None:
        has_task = _strip_whitespace(spawn.expected_arguments["task"]) in _strip_whitespace(session_event.message)
        if session_event.label == spawn.expected_arguments["label"] or has_task:
            self._settle(spawn, session_event.session)
        elif len(spawn.candidates) < _MAX_CANDIDATES:
            spawn.candidates.setdefault(session_event.session, Trace(session_event.session)).add(session_event.event)

    def _settle(self, spawn: Spawn, child: str) -> None:
        if child:
            spawn.trace = self._recorder.watch(spawn.candidates.get(child) or Trace(child))
        spawn.candidates.clear()
        _resolve(spawn.attempted)
        _resolve(spawn.settled)

    def _time_call(self, event: Event) -> None:
        """Track the parent's model calls: it waits for its model whenever it is running and has no tool open."""
        starts = isinstance(event, Lifecycle) and event.phase == "start"
        if isinstance(event, ToolStarted):
            self._open_tools.add(event.call_id)
        elif isinstance(event, ToolEnded):
            self._open_tools.discard(event.call_id)
        elif starts:
            self._open_tools.clear()
        if (starts or isinstance(event, ToolEnded)) and not self._open_tools:
            self._calling_since = event.at
        elif isinstance(event, ToolStarted | CallEnded | Lifecycle):
            if self._calling_since is not None and event.at - self._calling_since >= _MIN_CALL_MS:
                self._calls.append((self._calling_since, event.at))
            self._calling_since = None


def _resolve(future: asyncio.Future[None]) -> None:
    if not future.done():
        future.set_result(None)
