"""Find how much of a prompt a provider's cache could serve, and who keeps it from serving more."""

from dataclasses import dataclass

from ...llm.tokenizer import TokenCounter
from .prompt_text import BUILTIN, Owner, PromptText

# A clock may differ only in its last digit, where a separator of OpenClaw's follows in the shorter text.
_NEARBY_CHARS = (0, -1, 1, 2)


@dataclass(frozen=True)
class CacheBreak:
    """The first place at which a reply's request differs from that of the reply before it."""

    owner: Owner
    character: int
    token: int
    others: tuple[Owner, ...]  # Their text changes too, further on, and would break the cache next.
    tool: str | None = None  # The tool in whose definition it lies.


@dataclass(frozen=True)
class PromptShape:
    """A prompt's size, and how much of it a cache can serve, in tokens."""

    tokens: int
    shared_tokens: int  # With another session of the same kind.
    # These are for a later turn of one chat. Nothing after a break is served, and without one, all but the tail is.
    break_tokens: int | None = None
    tail_tokens: int = 0
    growth_tokens: int = 0  # What each turn adds to the chat, with a message and a reply of a few words.

    def count_reusable(self, earlier_tokens: float) -> float:
        """Return how much of the turn before, which had `earlier_tokens`, the next one can read from the cache."""
        return max(earlier_tokens - self.tail_tokens, 0) if self.break_tokens is None else self.break_tokens

    @property
    def cacheable_tokens(self) -> int:
        return round(min(self.count_reusable(self.tokens), self.tokens))

    @property
    def uncached_tokens(self) -> int:
        return self.tokens - self.cacheable_tokens + self.growth_tokens


def find_difference(earlier: PromptText, later: PromptText) -> int:
    pairs = enumerate(zip(earlier.text, later.text, strict=False))
    return next((position for position, (old, new) in pairs if old != new), min(len(earlier.text), len(later.text)))


def count_shared_tokens(earlier: PromptText, later: PromptText, count: TokenCounter) -> int:
    position = find_difference(earlier, later)
    if later.cache_marks and position < later.system_end:
        position = max((mark for mark in later.cache_marks if mark <= position), default=0)
    return count(later.text[:position])


def find_break(earlier: PromptText, later: PromptText, count: TokenCounter) -> CacheBreak | None:
    """Return None if the two agree up to the earlier one's own message, around which OpenClaw puts passing notes."""
    position, stable_end = find_difference(earlier, later), earlier.message_start or earlier.system_end
    if position >= stable_end:
        return None
    before, after = earlier.split(earlier.system_end), later.split(later.system_end)
    changed = [owner for owner in before | after if owner != BUILTIN and before.get(owner) != after.get(owner)]
    nearby = [prompt.find_owner(max(position + shift, 0)) for shift in _NEARBY_CHARS for prompt in (later, earlier)]
    owner = next((owner for owner in nearby if owner in changed), later.find_owner(position))
    others = tuple(other for other in changed if other != owner)
    return CacheBreak(owner, position, count(later.text[:position]), others, later.find_tool(position))
