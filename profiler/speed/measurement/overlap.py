"""Keep the spawning agent's own model call out of a test's timings.

An agent that sends `sessions_spawn` and `next` separately calls its model while the child makes its first call.
A hosted model serves both at once. A local one may make the child wait, which no terminal run would see.
"""

from statistics import median

from ...core.turn import ModelCall, Turn
from ..results.schema import Sample

# The parent's call is seen to end a little after it really did.
_SLACK_MS = 40


def record_parent_calls(turn: Turn, parent_calls: list[tuple[float, float]]) -> None:
    """Record on each call when the parent's overlapping call ended. `parent_calls` are in the turn's own time."""
    for call in turn.calls:
        ends = [end for start, end in parent_calls if start < call.end_ms and end > call.start_ms]
        call.rival_end_ms = round(min(ends)) if ends else None


def _answered_after_parent(call: ModelCall) -> bool:
    return call.rival_end_ms is not None and call.rival_end_ms <= call.first_output_ms + _SLACK_MS


def _find_usual_wait_if_serial(calls: list[ModelCall]) -> float | None:
    """Return the model's undisturbed wait, if the evidence says that it serves one request at a time."""
    streamed = [call for call in calls if call.first_token_ms is not None]
    alone = [call.first_output_ms - call.start_ms for call in streamed if call.rival_end_ms is None]
    after_parent = [call for call in streamed if _answered_after_parent(call)]
    both_at_once = any(
        call.rival_end_ms is not None
        and not _answered_after_parent(call)
        and call.rival_end_ms < call.end_ms - _SLACK_MS
        for call in streamed
    )
    if both_at_once or not alone or not after_parent:
        return None
    usual_wait = median(alone)
    since_request = median(call.first_output_ms - call.start_ms for call in after_parent)
    since_parent = median(call.first_output_ms - (call.rival_end_ms or 0) for call in after_parent)
    delayed = since_request - usual_wait > 2 * _SLACK_MS  # A gateway that serves two turns is itself a little slower.
    return usual_wait if delayed and abs(since_parent - usual_wait) < abs(since_request - usual_wait) else None


def correct_for_overlap(samples: list[Sample], *, local_model: bool) -> list[Sample]:
    """Return copies of the samples, with each wait for the parent subtracted (`queued`) or marked (`overlap`)."""
    samples = [sample.model_copy(deep=True) for sample in samples]
    turns = [sample.timed_turn for sample in samples if sample.timed_turn] if local_model else []
    usual_wait = _find_usual_wait_if_serial([call for turn in turns for call in turn.answered_calls])
    for turn in turns:
        overlapped = [call for call in turn.answered_calls if call.rival_end_ms is not None]
        if usual_wait is None:
            turn.marks += ["overlap"] if overlapped else []
            continue
        for call in filter(_answered_after_parent, overlapped):
            # Never subtract so much that the model would seem to answer sooner than it does undisturbed.
            queue_end = min(call.rival_end_ms or 0, call.first_output_ms - usual_wait)
            call.queued_ms = max(round(queue_end - call.start_ms), 0)
        turn.marks += ["queued"] if any(call.queued_ms for call in overlapped) else []
    return samples
