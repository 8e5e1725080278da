"""Collect the events of one watched session. Repeated and reordered events do no harm."""

from dataclasses import dataclass, field
from typing import TypeVar

from ...core.json_access import Json
from .stream import CompactionEvent, Event, Lifecycle, TaskAccepted, ToolEnded, ToolEvent, ToolStarted

Kind = TypeVar("Kind", bound=Event)


@dataclass
class ToolUse:
    name: str
    args: Json = field(default_factory=dict)
    started: float | None = None
    ended: float | None = None
    ok: bool = False
    output: str = ""
    nested: bool = False  # Made by a wrapper, and not by the model.
    call_id: str = ""
    child_session: str = ""  # The session that a spawn created.


@dataclass
class Trace:
    key: str
    # The end of the session's previous turn, if it had one.
    since: float = 0
    latest_at: float | None = None
    _events: dict[type[Event], set[Event]] = field(default_factory=dict, repr=False)

    def add(self, event: Event | None) -> None:
        if event is not None and event.at > self.since:
            self.latest_at = max(self.latest_at or event.at, event.at)
            if type(event) is not Event:
                self._events.setdefault(type(event), set()).add(event)

    def get_events(self, kind: type[Kind]) -> list[Kind]:
        """Return the events of this type, in order of time."""
        found = (event for events in self._events.values() for event in events if isinstance(event, kind))
        return sorted(found, key=lambda event: (event.at, isinstance(event, ToolEnded), repr(event)))

    def get_lifecycle_events(self, *phases: str) -> list[Lifecycle]:
        return [event for event in self.get_events(Lifecycle) if event.phase in phases]

    @property
    def attempt_starts(self) -> list[float]:
        return [event.at for event in self.get_lifecycle_events("start")]

    @property
    def run_id(self) -> str:
        return next((event.run_id for event in self.get_events(Lifecycle) if event.run_id), "")

    @property
    def spawned_at(self) -> float | None:
        return next((event.at for event in self.get_events(TaskAccepted)), None)

    @property
    def created(self) -> bool:
        return any(event.created for event in self.get_events(TaskAccepted))

    @property
    def tools(self) -> list[ToolUse]:
        """The tool uses, pairing each start with the next result. Either may be missing, and an id may repeat."""
        uses: list[ToolUse] = []
        waiting: dict[str, ToolUse] = {}
        for event in self.get_events(ToolEvent):
            if isinstance(event, ToolStarted) or event.call_id not in waiting:
                waiting[event.call_id] = ToolUse(event.name, nested=event.nested, call_id=event.call_id)
                uses.append(waiting[event.call_id])
            if isinstance(event, ToolStarted):
                waiting[event.call_id].started, waiting[event.call_id].args = event.at, event.arguments
            elif isinstance(event, ToolEnded):
                use = waiting.pop(event.call_id)
                use.ended, use.ok, use.output = event.at, event.ok, event.output
        return uses

    @property
    def is_compacting(self) -> bool:
        compactions = self.get_events(CompactionEvent)
        return bool(compactions) and not compactions[-1].ended

    @property
    def end_event(self) -> Lifecycle | None:
        """The event that ended the run, unless a later attempt has begun."""
        last_start = max(self.attempt_starts, default=0)
        return next(
            (e for e in self.get_lifecycle_events("end", "error") if e.at >= last_start or e.phase == "end"), None
        )

    @property
    def may_fall_back(self) -> bool:
        """Whether the error may be only an attempt's. Later releases call that `finishing`; 2026.5.22 does not."""
        ending = self.end_event
        return (
            ending is not None
            and ending.phase == "error"
            and not ending.settled
            and not self.get_lifecycle_events("finishing")
        )
