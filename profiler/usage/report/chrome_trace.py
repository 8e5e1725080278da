"""A turn in Chrome's trace event format, which Perfetto opens."""

from ...core.json_access import Json
from .turn_view import TurnView

# Every trace begins with this, which tells our files from the user's own.
GENERATOR = {"generator": "clawprof"}


def build_trace(view: TurnView) -> Json:
    """Give each span the first track that is free at its start, since slices on one track may not overlap."""
    content = view.as_json()
    events, track_ends = [], list[int]()
    for span, details in zip(view.waterfall.spans, content["spans"], strict=True):
        start_ms, end_ms = details["start_ms"], details["end_ms"]
        track = next((number for number, ms in enumerate(track_ends) if ms <= start_ms), len(track_ends))
        track_ends[track : track + 1] = [end_ms]
        shown = {key: value for key, value in details.items() if value and not key.endswith("_ms")}
        slice_times = {"ts": start_ms * 1000, "dur": (end_ms - start_ms) * 1000}
        place = {"pid": 1, "tid": track + 1}
        events.append({"name": view.label(span), "cat": span.kind, "ph": "X", **slice_times, **place, "args": shown})
    names = [{"name": "process_name", "ph": "M", "pid": 1, "args": {"name": view.say("turn.id", id=content["id"])}}]
    for track in range(1, len(track_ends) + 1):
        name = view.say("turn.waterfall" if track == 1 else "turn.track_parallel")
        names.append({"name": "thread_name", "ph": "M", "pid": 1, "tid": track, "args": {"name": name}})
    about = GENERATOR | {"at": content["at"], "summary": content["summary"]}
    return {"otherData": about, "displayTimeUnit": "ms", "traceEvents": names + events}
