"""The adapter for Codex, which stores a turn as tool rows without usage, then the answer with the total usage."""

from dataclasses import replace

from ...llm.usage import TokenUsage
from .messages import Message
from .runtime import Runtime, RuntimeCall, TurnRecord, classify_failure
from .stream import CallEnded, CallUsage, Lifecycle, ReasoningBegan, RequestSent, ResponseBegan


class Codex(Runtime):
    def build_calls(self, turn: TurnRecord) -> list[RuntimeCall]:
        replies = turn.replies
        answer = next((m for m in reversed(replies) if m.usage.total or m.text or m.failed), None)
        calls = (
            _build_calls_from_events(turn, answer)
            or _build_calls_from_log(turn, answer)
            or _build_calls_from_rows(turn, answer)
        )
        model = next((m.model for m in replies), None) or next(
            (e.model for e in turn.trace.get_events(ResponseBegan)), None
        )
        if answer and calls and not answer.failed:
            calls[-1].text, calls[-1].is_fully_visible = (
                answer.text,
                len(calls) == 1 or bool(turn.trace.get_events(CallUsage)),
            )
            if len(calls) == 1:  # The reasoning of all calls is stored together.
                calls[0].thinking = next((m.thinking for m in replies if m.thinking is not None), None)
        elif answer and calls:
            calls[-1].failure = classify_failure(turn.trace.get_events(Lifecycle), answer.error)
        else:
            for failed in self.build_failed_calls(turn):
                logged = [calls.pop().start] if calls and calls[-1].failure else []
                steps = [call.end for call in calls] + [m.at for m in turn.messages if m.kind == "tool_result"]
                start = max(at for at in (failed.start, *logged, *steps) if at and at <= (failed.end or at))
                calls.append(replace(failed, start=start))
        for call in calls:
            call.model, call.answered_by = model, answer.answered_by if answer else None
        return calls

    def list_billed_calls(self, turn: TurnRecord, calls: list[RuntimeCall]) -> list[RuntimeCall]:
        """Return the answer's usage. A turn that was stopped has no answer, and only its attempts have the usage."""
        return super().list_billed_calls(turn, calls) or [
            RuntimeCall(report.at, report.at, model=report.model, usage=report.usage)
            for report in turn.trace.get_lifecycle_events("finishing")
            if report.usage
        ]


def _estimate_first_request(turn: TurnRecord) -> RuntimeCall:
    """Estimate the first request.

    Codex reports the user's message within 0.1 s of it; the attempt starts up to 1 s earlier.
    """
    if sent := turn.trace.get_events(RequestSent):
        return RuntimeCall(sent[0].at, None, "inferred", is_fully_visible=False)
    return RuntimeCall(
        turn.earliest_request_at, None, "inferred" if turn.trace.attempt_starts else "unknown", is_fully_visible=False
    )


def _build_calls_from_events(turn: TurnRecord, answer: Message | None) -> list[RuntimeCall]:
    """Build the calls from usage events. Return none unless those account for all the output that the turn stored."""
    trace = turn.trace
    ends, counts = trace.get_events(CallEnded), trace.get_events(CallUsage)
    seen = sum(event.usage.output for event in counts)
    if not counts or (answer and not answer.failed and seen != answer.usage.output):
        return []
    calls: list[RuntimeCall] = []
    for event, previous in zip(counts, [None, *counts], strict=False):
        call = (
            RuntimeCall(previous.at, None, "inferred", is_fully_visible=False)
            if previous
            else _estimate_first_request(turn)
        )
        call.end = next((end.at for end in ends if call.start < end.at <= event.at), None)
        call.end = call.end or min(
            [event.at, *(t.started for t in trace.tools if t.started and t.started > call.start)]
        )
        call.usage = event.usage
        call.generating_at = next(
            (e.at for e in trace.get_events(ReasoningBegan) if call.start < e.at <= call.end), None
        )
        calls.append(call)
    return calls


def _build_calls_from_log(turn: TurnRecord, answer: Message | None) -> list[RuntimeCall]:
    """Take the calls from Codex's own log, if it ends as the stored turn does. The rows add what each asked for."""
    calls = [replace(call) for call in turn.log.calls if call.start >= turn.began]
    answered = [call for call in calls if not call.failure]
    if not answered or (answer and (answer.failed or calls[-1].failure)):
        return []
    for message in turn.replies:
        asking = next((call for call in reversed(answered) if call.start < (message.at or 0)), answered[0])
        asking.requests += message.requests
    return [] if answer and calls[-1].requests else calls


def _build_calls_from_rows(turn: TurnRecord, answer: Message | None) -> list[RuntimeCall]:
    """Build the calls from stored rows, assuming the model works whenever no tool does.

    Only the last prompt is known.
    """
    calls, pending, open_tools = [], _estimate_first_request(turn), 0
    for message in turn.messages:
        if message.kind == "model" and message.requests:
            if not open_tools:
                calls.append(replace(pending, end=message.at, requests=message.requests))
            open_tools += len(message.requests)
        elif message.kind == "tool_result" and message.at:
            open_tools = max(open_tools - 1, 0)
            pending = RuntimeCall(message.at, None, "inferred", is_fully_visible=False)
    if answer:
        calls.append(replace(pending, end=answer.at, usage=_estimate_last_usage(answer) if calls else answer.usage))
    return calls


def _estimate_last_usage(answer: Message) -> TokenUsage:
    """Estimate the last call's usage: its prompt, cached in the same share as the turn's, and the turn's output."""
    prompt, total = answer.last_prompt_tokens, answer.usage
    cached = round(prompt * total.cache_read / total.prompt) if total.prompt else 0
    return TokenUsage(prompt - cached, cached, 0, total.output, total.reasoning)
