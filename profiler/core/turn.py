"""One turn of an agent, as timings and counts. It holds no text. Times are milliseconds since the spawn."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from .record import Amount, Count, Record

# In Code Mode, `exec` runs a script that calls the real tools, and `wait` resumes it. It is stored under this name.
CODE_MODE = "code_mode"
WRAPPER_TOOLS = frozenset({"tool_call", "tool_search", "tool_describe", "tool_search_code", CODE_MODE, "wait"})
# This marks a turn that was answered, but lacks events that its timings need.
UNTIMED = "events_missing"

Source = Literal["measured", "estimated", "supplied"]
Phase = Literal["prep", "queue", "retry", "wait", "reasoning", "text", "tool", "other"]
PHASES: tuple[Phase, ...] = ("prep", "queue", "retry", "wait", "reasoning", "text", "tool", "other")


def hides_tools(offered: Iterable[str]) -> bool:
    """Whether most tools are behind tool search or Code Mode, and not in the prompt."""
    return not WRAPPER_TOOLS.isdisjoint(offered)


class ShownTokens(Record):
    """Our own count of the tokens that a model call streamed or stored."""

    # These count the call's text and tool calls, and bound the range in which any provider's count must lie.
    tokens: Count
    least_tokens: Count
    most_tokens: Count
    reasoning_tokens: Count | None = None  # This is zero if the provider reported reasoning but showed none.
    # These are the tokens after the first, and the time that they took. Both are null if the reply came all at once.
    stream_tokens: Amount | None = None
    stream_ms: Amount | None = None
    stream_has_reasoning: bool = False

    @property
    def tok_s(self) -> float | None:
        return self.stream_tokens / self.stream_ms * 1000 if self.stream_tokens and self.stream_ms else None


class ModelCall(Record):
    model: str | None = None
    answered_by: str | None = None  # This is set if the provider named another model, as a router does.
    failed: bool = False
    error: str | None = None
    http_status: int | None = None
    start_ms: Amount
    # This is when the provider said that it had begun to generate, whether or not it showed any tokens.
    generating_ms: Amount | None = None
    first_token_ms: Amount | None = None
    first_text_ms: Amount | None = None
    last_token_ms: Amount | None = None
    end_ms: Amount
    input_tokens: Count | None = None
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    output_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    # `decode_tok_s` was timed over this many tokens. It is null if the reply came all at once.
    decoded_tokens: Amount | None = None
    usage_source: Source = "measured"
    reported_output_tokens: Count | None = None  # This is the provider's count, if `output_tokens` corrects it.
    shown: ShownTokens | None = None
    held_back: bool = False  # OpenClaw kept the text until the reply had ended.
    reasoning_end_ms: Amount | None = None  # This is set if the reasoning streamed and only the text was delayed.
    decode_tok_s: Amount | None = None
    # These are the reasoning tokens that were billed but not shown, and their part of the time before the first token.
    hidden_tokens: Count = 0
    hidden_ms: Amount = 0
    # These say when an overlapping call of the spawning agent ended, and how long this call was queued behind it.
    rival_end_ms: Amount | None = None
    queued_ms: Amount = 0

    @property
    def prompt_tokens(self) -> int | None:
        if self.input_tokens is None:
            return None
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    @property
    def first_output_ms(self) -> float:
        """The time of the first token, or of the call's end if it only asked for a tool and so streamed nothing."""
        return self.end_ms if self.first_token_ms is None else self.first_token_ms

    @property
    def wait_ms(self) -> float | None:
        return None if self.first_token_ms is None else self.first_token_ms - self.start_ms - self.queued_ms


class ToolCall(Record):
    name: str
    start_ms: Amount
    end_ms: Amount
    ok: bool


@dataclass(frozen=True)
class Span:
    phase: Phase
    start_ms: float
    end_ms: float


class Stage(Record):
    """A step of OpenClaw's preparation, as its log names it."""

    name: str
    ms: Amount


class Turn(Record):
    outcome: Literal["ok", "error", "timeout"]
    error: str | None = None  # This is a kind of error, never the provider's words, which can hold a key.
    http_status: int | None = None
    runtime: str | None = None
    end_ms: Amount
    calls: list[ModelCall] = []
    tools: list[ToolCall] = []
    marks: list[str] = []
    slowest_stage: Stage | None = None

    @property
    def runtime_ms(self) -> float:
        return self.end_ms - sum(call.queued_ms for call in self.calls)

    @property
    def prep_ms(self) -> float | None:
        return self.calls[0].start_ms if self.calls and "request_unknown" not in self.marks else None

    @property
    def answered_calls(self) -> list[ModelCall]:
        return [call for call in self.calls if not call.failed]

    @property
    def real_tools(self) -> list[ToolCall]:
        return [tool for tool in self.tools if tool.name not in WRAPPER_TOOLS]

    @property
    def output_tokens(self) -> int:
        return sum(call.output_tokens or 0 for call in self.answered_calls)

    @property
    def prompt_tokens(self) -> int:
        return sum(call.prompt_tokens or 0 for call in self.answered_calls)

    def compute_spans(self) -> list[Span]:
        """Cut the turn into phases that follow each other and add up to `end_ms`."""
        spans: list[Span] = []
        cursor = 0.0
        for span in [
            *sorted(self._list_known_spans(), key=lambda s: s.start_ms),
            Span("other", self.end_ms, self.end_ms),
        ]:
            start, end = min(max(span.start_ms, cursor), self.end_ms), min(span.end_ms, self.end_ms)
            if start > cursor:
                spans.append(Span("other" if spans else "prep", cursor, start))
            if end > start:
                spans.append(Span(span.phase, start, end))
            cursor = max(start, end)
        return spans

    def sum_by_phase(self) -> dict[Phase, float]:
        totals = dict.fromkeys(PHASES, 0.0)
        for span in self.compute_spans():
            totals[span.phase] += span.end_ms - span.start_ms
        return totals

    def _list_known_spans(self) -> list[Span]:
        spans = [Span("tool", tool.start_ms, tool.end_ms) for tool in self.real_tools]
        for call, following in zip(self.calls, [*self.calls[1:], None], strict=False):
            if call.failed and (following or self.outcome != "timeout"):  # The span includes the pause before a retry.
                spans.append(Span("retry", call.start_ms, following.start_ms if following else call.end_ms))
                continue
            served = call.start_ms + call.queued_ms
            reasoning = max(call.first_output_ms - call.hidden_ms, served)
            text = call.reasoning_end_ms or (call.end_ms if call.first_text_ms is None else call.first_text_ms)
            # An earlier reply goes on to call a tool. What follows the last one's last token is OpenClaw's own work.
            ended = call.end_ms if following else max(call.last_token_ms or call.end_ms, text)
            spans += [
                Span("queue", call.start_ms, served),
                Span("wait", served, reasoning),
                Span("reasoning", reasoning, text),
                Span("text", text, ended),
            ]
        return spans
