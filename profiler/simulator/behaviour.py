"""The settings of the simulated model, and its record of what it really did."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from . import answers
from .chat import Request, Script

# A summary is a tenth as long as the reasoning. It comes along the way, or in the last tenth of the time.
ReasoningShown = Literal["all", "none", "summary", "late_summary", "think_tags"]
# Reasoning is in the output count and itemised, in it but not itemised, or outside it. An API may allow only one.
ReasoningCounted = Literal["itemised", "merged", "outside"]


@dataclass(frozen=True)
class SimulatedUsage:
    """Token counts, in which `prompt` includes `cached`, and `output` includes `reasoning`."""

    prompt: int
    cached: int
    output: int
    reasoning: int


@dataclass
class Behaviour:
    """How the simulated model behaves. It may be changed between turns."""

    tokens_per_s: float = 50
    first_token_s: float = 0.5
    search_s: float = 0.3
    # The time to read a thousand prompt tokens that the cache does not hold, and the share of calls that may use it.
    prefill_s_per_1k: float = 0
    cache_hits: float = 1
    reasoning_tokens: int = 0
    reasoning_shown: ReasoningShown = "all"
    reasoning_counted: ReasoningCounted = "itemised"
    serial: bool = False  # Serves one request at a time, as a local model may.
    lump: bool = False  # Holds the whole reply back until its last token.
    tokens_per_chunk: int = 1
    buffered: range = range(0)  # These tokens of each reply are kept in a buffer, and sent with the next.
    reports_usage: bool = True
    keeps_prompt_tokens: int | None = None  # Drops the rest of a longer prompt, and reports what it kept.
    # Maps the true counts to those that the model reports.
    misreport: Callable[[SimulatedUsage], SimulatedUsage] = lambda usage: usage
    answers_as: str = ""  # The model that a router names in its reply.
    script: Script = answers.answer_benchmark
    models: dict[str, "Behaviour"] = field(default_factory=dict)  # Overrides for particular models, by id.


@dataclass
class ServedCall:
    """What really happened in one model call. Times are Unix milliseconds."""

    request: Request = field(repr=False)
    prompt_tokens: int
    cached_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    status: int = 200
    broke_off: bool = False
    arrived_at: float = 0
    began_at: float = 0  # When the first token was made, whether or not it was shown.
    first_token_at: float = 0
    last_token_at: float = 0

    @property
    def billed_tokens(self) -> int:
        return self.prompt_tokens + self.output_tokens if self.status == 200 else 0
