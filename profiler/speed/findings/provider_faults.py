"""Findings about a provider that fails, or whose counts are wrong."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ...core.turn import ModelCall, Turn
from ..results.schema import Result
from .finding import Finding, TextRef, text_ref
from .timing import Timing

# Failures that cost less than this per round are not reported.
RETRY_MS = 1000
_ERRORS_WITH_ADVICE = {"billing", "auth", "rate_limit", "bad_request", "context_overflow", "unknown"}


def diagnose_provider(timing: Timing) -> Iterator[Finding | TextRef]:
    yield from _diagnose_failed_calls(timing)
    yield from _diagnose_prompt_count(timing.result)
    overcounted = [c for c in timing.calls if (c.reported_output_tokens or 0) > (c.output_tokens or 0)]
    undercounted = [c for c in timing.calls if 0 < (c.reported_output_tokens or 0) < (c.output_tokens or 0)]
    if wrong := overcounted or (undercounted if len(undercounted) > len(timing.calls) / 3 else []):
        reported, own = sum(c.reported_output_tokens or 0 for c in wrong), sum(c.output_tokens or 0 for c in wrong)
        evidence = text_ref("output_high" if overcounted else "output_low", reported_tokens=reported, own_tokens=own)
        yield Finding("wrong_counts", [evidence], [text_ref("check_bill")], is_urgent=True)


def describe_failures(failed: Counter[tuple[str, int | None]]) -> tuple[list[TextRef], TextRef]:
    """Return evidence and advice for failed calls, given their counts by kind of error and HTTP status."""
    evidence = [
        text_ref(f"error_{kind}", count=count, status=f" (HTTP {status})" if status else "")
        for (kind, status), count in failed.most_common(3)
        if kind != "other"
    ]
    commonest = failed.most_common(1)[0][0][0] if failed else "other"
    return evidence, text_ref(f"fix_{commonest}" if commonest in _ERRORS_WITH_ADVICE else "fix_provider")


def count_errors(calls: list[ModelCall]) -> Counter[tuple[str, int | None]]:
    return Counter((call.error or "other", call.http_status) for call in calls)


def _diagnose_failed_calls(timing: Timing) -> Iterator[Finding]:
    """Tell the calls that a fallback replaced from those that the same model answered on a later try."""
    result = timing.result
    turns = [sample.turn for sample in result.samples if sample.turn and sample.turn.answered_calls]
    replaced = [
        (call, turn.answered_calls[-1].model) for turn in turns for call in turn.calls if _is_replaced(call, turn)
    ]
    replaced_ms = timing.mean_per_round(_sum_replaced_ms)
    fallbacks = result.setup.fallbacks if result.setup else []
    answering = Counter(call.model for call in timing.calls if call.model in fallbacks).most_common(1)
    evidence, advice = describe_failures(count_errors([call for call, _ in replaced]))
    if replaced:
        summary = text_ref("failing_primary", primary=replaced[0][0].model, fallback=replaced[0][1])
        evidence += [text_ref("lost", lost_ms=replaced_ms)] if replaced_ms else []
        seconds = replaced_ms / 1000 or None
        yield Finding("failing_primary", [summary, *evidence], [advice], seconds=seconds, is_urgent=True)
    elif answering and (primary := result.model.requested or result.model.name) not in fallbacks:
        summary = text_ref("skipped_primary", primary=primary, fallback=answering[0][0])
        yield Finding("failing_primary", [summary], [advice], is_urgent=True)
    if (retried_ms := timing.ms_by_phase["retry"] - replaced_ms) >= RETRY_MS:
        failed = [call for turn in timing.turns for call in turn.calls if call.failed and not _is_replaced(call, turn)]
        evidence, advice = describe_failures(count_errors(failed))
        model = next((call.model for call in failed if call.model), result.model.name)
        summary = text_ref("retries", count=len(failed), model=model)
        yield Finding("retries", [summary, *evidence], [advice], seconds=retried_ms / 1000)


def _is_replaced(call: ModelCall, turn: Turn) -> bool:
    return call.failed and bool(turn.answered_calls) and call.model not in (None, turn.answered_calls[-1].model)


def _sum_replaced_ms(turn: Turn) -> float:
    return sum(after.start_ms - call.start_ms for call, after in pairwise(turn.calls) if _is_replaced(call, turn))


def _diagnose_prompt_count(result: Result) -> Iterator[Finding]:
    breakdown = result.context
    if not (breakdown and breakdown.fault):
        return
    own = breakdown.own_count if breakdown.fault == "unexplained" else breakdown.total_tokens
    evidence = [text_ref(f"prompt_{breakdown.fault}", reported_tokens=breakdown.reported_tokens, own_tokens=own)]
    if breakdown.fault == "cut":
        yield Finding(
            "prompt_cut", evidence, [text_ref("larger_window", least_tokens=round(own * 1.5, -3))], is_urgent=True
        )
    elif breakdown.fault == "unexplained":
        yield Finding("unexplained_prompt", evidence, [text_ref("find_addition")], tokens=breakdown.total_tokens - own)
    else:
        yield Finding("wrong_counts", evidence, [text_ref("check_bill")], is_urgent=True)
