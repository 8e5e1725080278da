"""Count one attempt's requests as they are made, and refuse the one that would take it past its allowance."""

import re
from dataclasses import dataclass

from ..llm.usage import Prices
from . import attempt_totals
from .run_format import Attempt, AttemptUsage, Limit

# This is the reason of an attempt that reached the limit of one attempt. It has had its try, as after a timeout.
LOOPED = "token_limit"
_IS_MODEL_CALL = re.compile(rb'"(messages|input|contents)"\s*:')
_ENCODED_FILE, _FILE_TOKENS = re.compile(rb"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{2000,}"), 1500
# Inside a reply's text a quotation mark is escaped, so only a real field matches.
_COUNT = re.compile(rb'(?<!\\)"(\w*(?:[tT]okens|TokenCount|eval_count))"\s*:\s*"?(\d{1,9})\b')
_PROMPT = ("prompt_tokens", "input_tokens", "promptTokenCount", "prompt_eval_count", "inputTokens")
_OUTPUT = ("completion_tokens", "output_tokens", "candidatesTokenCount", "eval_count", "outputTokens")
_CACHED_WITHIN_PROMPT = ("cached_tokens", "cachedContentTokenCount", "prompt_cache_hit_tokens")


@dataclass(frozen=True)
class Allowance:
    tokens: float
    is_attempt_limit: bool = False  # Otherwise `tokens` is a share of what the whole command has left.
    usd: float | None = None
    prices: Prices | None = None


def reported_usage(response: bytes) -> AttemptUsage | None:
    """Read the usage from a reply of any API. A stream may give a count several times, and the largest is the last."""
    counts: dict[str, int] = {}
    for name, number in _COUNT.findall(response):
        counts[name.decode()] = max(counts.get(name.decode(), 0), int(number))

    def largest(*names: str) -> int:
        return max(counts.get(name, 0) for name in names)

    total = largest("total_tokens", "totalTokenCount")
    prompt = largest(*_PROMPT) or max(total - largest(*_OUTPUT), 0)
    cached, output = min(largest(*_CACHED_WITHIN_PROMPT), prompt), max(largest(*_OUTPUT), total - prompt)
    usage = AttemptUsage(
        requests=1,
        input_tokens=prompt - cached,
        cache_read_tokens=cached or largest("cache_read_input_tokens"),
        cache_write_tokens=largest("cache_creation_input_tokens"),
        output_tokens=output,
    )
    return usage if usage.tokens > output else None


def estimate_prompt_tokens(request: bytes) -> int:
    """Return 0 for a request that is no call to a model."""
    text, files = _ENCODED_FILE.subn(b"", request)
    return len(text) // 4 + files * _FILE_TOKENS if _IS_MODEL_CALL.search(text) else 0


class Meter:
    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self._tokens, self._usd, self._pending = 0, 0.0, 0
        # The last call gives the provider's tokens for one of ours, and their price.
        self._scale, self._usd_a_token = 1.0, (allowance.prices or {}).get("input", 0) / 1e6
        self.last_tokens = 0
        self.reached: Limit | None = None

    def admit(self, prompt: int) -> bool:
        """After a yes, call `count` with the same `prompt`, however the request ends."""
        coming = (self._pending + prompt) * self._scale
        if self._tokens + coming > self._allowance.tokens:
            self.reached = self.reached or "max_tokens"
        if self._allowance.usd is not None and self._usd + coming * self._usd_a_token > self._allowance.usd:
            self.reached = self.reached or "max_cost"
        self._pending += 0 if self.reached else prompt
        return not self.reached

    def count(self, prompt: int, usage: AttemptUsage | None, *, billed: bool = True) -> None:
        """A count that is missing, or under half of ours, gives way to ours."""
        self._pending -= prompt
        if not billed:
            return
        if usage is None or 2 * usage.tokens < prompt:
            usage = AttemptUsage(requests=1, input_tokens=prompt, output_tokens=(usage and usage.output_tokens) or 0)
        usd = usage.cost_usd or usage.compute_cost(self._allowance.prices) or 0
        self._tokens, self._usd = self._tokens + usage.tokens, self._usd + usd
        self.last_tokens, self._usd_a_token = usage.tokens, usd / max(usage.tokens, 1)
        self._scale = usage.tokens / prompt if prompt else self._scale

    def conclude(self, attempt: Attempt) -> None:
        attempt.counted_tokens, attempt.counted_usd = self._tokens, round(self._usd, 8)
        if self.reached == "max_tokens" and self._allowance.is_attempt_limit:
            attempt.status, attempt.reason, attempt.detail, attempt.gradable = "error", LOOPED, None, True
        elif self.reached:
            attempt_totals.disqualify(attempt, "error", self.reached)
