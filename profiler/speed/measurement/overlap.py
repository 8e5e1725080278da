"""Keep the spawning agent's own model call out of a test's timings.

An agent that sends `sessions_spawn` and `next` separately calls its model while the child makes its first call.
A hosted model serves both at once. A local one may make the child wait, which no terminal run would see.
"""

from statistics import median

from ...core.turn import ModelCall, Turn
from ..results.schema import Sample

# The parent's call is seen to end a little after it really did.
_SLACK_MS = 40


def note_rivals(turn: Turn, rivals: list[tuple[float, float]]) -> None:
    """`rivals` are the parent's model calls, in the turn's own time."""
    for call in turn.calls:
        ends = [end for start, end in rivals if start < call.end_ms and end > call.start_ms]
        call.rival_end_ms = round(min(ends)) if ends else None


def _came_second(call: ModelCall) -> bool:
    return call.rival_end_ms is not None and call.rival_end_ms <= call.first_sign_ms + _SLACK_MS


def _usual_wait_if_serial(calls: list[ModelCall]) -> float | None:
    """The model's undisturbed wait, if the evidence says that it serves one request at a time."""
    streamed = [call for call in calls if call.first_token_ms is not None]
    alone = [call.first_sign_ms - call.start_ms for call in streamed if call.rival_end_ms is None]
    second = [call for call in streamed if _came_second(call)]
    both_at_once = any(
        call.rival_end_ms is not None and not _came_second(call) and call.rival_end_ms < call.end_ms - _SLACK_MS
        for call in streamed
    )
    if both_at_once or not alone or not second:
        return None
    usual = median(alone)
    since_request = median(call.first_sign_ms - call.start_ms for call in second)
    since_rival = median(call.first_sign_ms - (call.rival_end_ms or 0) for call in second)
    delayed = since_request - usual > 2 * _SLACK_MS  # A gateway that serves two turns is itself a little slower.
    return usual if delayed and abs(since_rival - usual) < abs(since_request - usual) else None


def settle(samples: list[Sample], *, local_model: bool) -> list[Sample]:
    """Copies of the samples, with each wait either taken out (`queued`) or marked (`overlap`)."""
    samples = [sample.model_copy(deep=True) for sample in samples]
    turns = [sample.timed for sample in samples if sample.timed] if local_model else []
    usual = _usual_wait_if_serial([call for turn in turns for call in turn.answered])
    for turn in turns:
        overlapped = [call for call in turn.answered if call.rival_end_ms is not None]
        if usual is None:
            turn.marks += ["overlap"] if overlapped else []
            continue
        for call in filter(_came_second, overlapped):
            # Never so much that the model would seem to answer sooner than it does undisturbed.
            queue_end = min(call.rival_end_ms or 0, call.first_sign_ms - usual)
            call.queued_ms = max(round(queue_end - call.start_ms), 0)
        turn.marks += ["queued"] if any(call.queued_ms for call in overlapped) else []
    return samples
