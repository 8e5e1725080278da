"""The tokens that each part of the fixed prompt takes. A breakdown holds names and sizes, and no text."""

from typing import Literal

from ...core.record import Count, Record
from ...core.turn import Source

PartKind = Literal["file", "skill", "tool", "mcp", "plugin", "hook", "builtin", "other"]
PART_KINDS: tuple[PartKind, ...] = ("file", "skill", "tool", "mcp", "plugin", "hook", "builtin", "other")


# What is wrong with the provider's count of the prompt. An "unexplained" count is kept, as it may be what is billed.
PromptFault = Literal["cut", "too_low", "too_high", "cache_twice", "unexplained"]


class PromptPart(Record):
    kind: PartKind
    name: str
    tokens: Count


class TruncatedFile(Record):
    """A workspace file of which OpenClaw sends only a part."""

    name: str
    chars: Count
    kept_chars: Count


class PromptBreakdown(Record):
    # The parts add up to this. It is `measured` where the provider counted it; a part is always an estimate.
    total_tokens: Count
    total_source: Source
    # The sum of the parts before they were scaled to the provider's count.
    own_count: Count
    counter: str
    # False where OpenClaw had no session to report on, so that tools and MCP servers are inside the built-in part.
    itemised: bool
    fault: PromptFault | None = None
    reported_tokens: Count | None = None  # The provider's count, where there is a fault.
    truncated: list[TruncatedFile] = []
    parts: list[PromptPart] = []

    def get_parts(self, kind: PartKind) -> list[PromptPart]:
        return [part for part in self.parts if part.kind == kind]

    def sum_tokens(self, kind: PartKind) -> int:
        return sum(part.tokens for part in self.get_parts(kind))

    def compute_share(self, tokens: float) -> float:
        return min(tokens / self.total_tokens, 1) if self.total_tokens else 0
