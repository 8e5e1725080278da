"""The switches of the simulated model, and its record of what it really did."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from . import answers
from .chat import Request, Script

# A summary is a tenth as long as the reasoning. It comes along the way, or in the last tenth of the time.
ReasoningShown = Literal["all", "none", "summary", "late_summary", "think_tags"]
# In the output count with a count of its own, in it with none, or beside it. A wire may allow only one of these.
ReasoningCounted = Literal["itemised", "merged", "outside"]


@dataclass(frozen=True)
class SimulatedUsage:
    """`prompt` includes `cached`, and `output` includes `reasoning`."""

    prompt: int
    cached: int
    output: int
    reasoning: int


@dataclass
class Behaviour:
    """May be changed between turns."""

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
    misreport: Callable[[SimulatedUsage], SimulatedUsage] = lambda usage: (
        usage
    )  # From the true counts to those that it reports.
    answers_as: str = ""  # The model that a router names in its reply.
    script: Script = answers.benchmark
    models: dict[str, "Behaviour"] = field(default_factory=dict)  # Those, by id, that behave otherwise.


@dataclass
class ServedCall:
    """The truth about one model call. Times are Unix milliseconds."""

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
