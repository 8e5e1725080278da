"""Estimate from its events how many tokens a running turn has used so far."""

from dataclasses import dataclass

from ...llm.tokenizer import estimate_tokens
from .stream import CallUsage, ReplyStored, ToolEnded, ToolEvent
from .trace import Trace


@dataclass(frozen=True)
class LiveUsage:
    tokens: int
    next_prompt_tokens: int
    is_estimate: bool


def estimate_live_usage(trace: Trace, first_prompt_tokens: int) -> LiveUsage:
    """Use the provider's counts, unless they are missing or under half of what the tool calls imply."""
    reports = [event.usage for event in trace.get_events(CallUsage)] or [
        event.usage for event in trace.get_events(ReplyStored)
    ]
    prompt, implied, open_tools, last_result_tokens = first_prompt_tokens, 0, set[str](), 0
    for event in (event for event in trace.get_events(ToolEvent) if not event.nested):
        if isinstance(event, ToolEnded):
            open_tools.discard(event.call_id)
            last_result_tokens = estimate_tokens(event.output)
            prompt += last_result_tokens
        else:
            implied += 0 if open_tools else prompt
            open_tools.add(event.call_id)
    reported = sum(usage.total for usage in reports)
    if reports and 2 * reported >= implied:
        return LiveUsage(reported, reports[-1].total + last_result_tokens, is_estimate=False)
    return LiveUsage(implied, prompt, is_estimate=True)
