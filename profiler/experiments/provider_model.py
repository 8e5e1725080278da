"""Learn from real calls how a provider uses its cache, and how long it takes to read a token that is not cached."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import median

from ..core.turn import ModelCall
from .mock.cache import PromptShape
from .mock.gateway import TurnKind
from .workload import PastTurn

Shapes = Mapping[TurnKind, PromptShape]
# Providers cache no less than this, and a smaller difference between two prompts is lost in the noise of a wait.
_MIN_TOKENS = 1024
_MIN_CALLS, _MAX_CALLS = 3, 300


@dataclass(frozen=True)
class CallChange:
    """What a change does to the prompt of one call, in tokens."""

    call: ModelCall
    prompt: float
    cached: float

    @property
    def uncached(self) -> float:
        return self.prompt - self.cached


def _list_reusable(past: PastTurn, shapes: Shapes, grown: float = 0) -> list[float]:
    """Return how much of each call's prompt a perfect cache would serve, if every prompt had `grown` more tokens."""
    sizes = [(call.prompt_tokens or 0) + grown for call in past.calls]
    first = shapes[past.kind].shared_tokens if past.is_warm else 0.0
    if past.earlier_tokens:
        first = shapes["reply"].count_reusable(past.earlier_tokens + grown)
    return [min(reusable, size) for reusable, size in zip([first, *sizes], sizes, strict=False)]


def _fit_slope(points: list[tuple[float, float, int]]) -> tuple[float, float] | None:
    """Fit milliseconds to tokens (Theil and Sen), between calls with as much output. Also return the typical error."""
    # One cold call is slow for other reasons too, so several calls must be large, and several small.
    sizes = sorted(tokens for tokens, _, _ in points[-_MAX_CALLS:])
    if len(sizes) < 2 * _MIN_CALLS or sizes[-_MIN_CALLS] - sizes[_MIN_CALLS - 1] < _MIN_TOKENS:
        return None
    pairs = [
        (tokens - other_tokens, ms - other_ms)
        for (tokens, ms, output), (other_tokens, other_ms, other_output) in combinations(points[-_MAX_CALLS:], 2)
        if abs(output - other_output) <= 2
    ]
    if not (slopes := [ms / tokens for tokens, ms in pairs if abs(tokens) >= _MIN_TOKENS]):
        return None
    slope = max(median(slopes), 0)
    return slope, sum(abs(ms - slope * tokens) for tokens, ms in pairs) / len(pairs)


class ProviderModel:
    def __init__(self, turns: list[PastTurn], shapes: Shapes, *, has_cache_price: bool) -> None:
        """`shapes` describe the set-up on which the turns were run."""
        self._shapes = shapes
        turns = list(map(self._check_warmth, turns))
        rows = [row for past in turns for row in zip(past.calls, _list_reusable(past, shapes), strict=True)]
        chances = [(min(call.cache_read_tokens, most), most) for call, most in rows if most >= _MIN_TOKENS]
        self.is_cache_reported = any(call.cache_read_tokens or call.cache_write_tokens for call, _ in rows)
        # The share of what could be served that is. Where the cache never had a chance, its price is the evidence.
        self.hit_rate = float(self.is_cache_reported or has_cache_price)
        self._is_cache_known = bool(self.hit_rate or chances)
        if chances:
            self.hit_rate = sum(read for read, _ in chances) / sum(most for _, most in chances)
        fit = _fit_slope(list(self._list_points(rows, 0)))
        # A local server may reuse a prompt and not say so. Its waits then follow the part that it could not reuse.
        silent = None if self.is_cache_reported else _fit_slope(list(self._list_points(rows, 1)))
        self.has_silent_cache = silent is not None and silent[0] > 0 and (fit is None or silent[1] < fit[1])
        chosen = silent if self.has_silent_cache else fit
        self.ms_per_token = chosen[0] if chosen else None

    def can_time(self, after: Shapes, ms_per_token: float | None) -> bool:
        """Mending or breaking a cache may be worth no time or most of a turn, so the calls must show which."""
        moved = abs(after["reply"].uncached_tokens - self._shapes["reply"].uncached_tokens)
        return moved < _MIN_TOKENS or (self._is_cache_known and ms_per_token is not None)

    def _check_warmth(self, past: PastTurn) -> PastTurn:
        """A turn that was served what sessions share met a warm cache, even if we did not see who warmed it."""
        shared = self._shapes[past.kind].shared_tokens
        was_served = any(call.cache_read_tokens >= 0.8 * shared >= _MIN_TOKENS for call in past.calls[:1])
        return replace(past, is_warm=True) if was_served else past

    @staticmethod
    def _list_points(rows: list[tuple[ModelCall, float]], silent_share: float) -> Iterator[tuple[float, float, int]]:
        for call, reusable in rows:
            uncached = (call.prompt_tokens or 0) - call.cache_read_tokens - silent_share * reusable
            if call.wait_ms is not None and not call.held_back:
                yield uncached, call.wait_ms - call.hidden_ms, -100  # No output lies in a wait.
            elif call.output_tokens:
                yield uncached, call.end_ms - call.start_ms, call.output_tokens

    def predict(self, past: PastTurn, after: Shapes, *, for_time: bool) -> list[CallChange]:
        """Predict how each call of a turn changes. A cache that is not reported saves time, and no money."""
        past, old, new = self._check_warmth(past), self._shapes[past.kind], after[past.kind]
        # A heartbeat or a job may run with only a part of the prompt.
        share = min((past.calls[0].prompt_tokens or 0) / old.tokens, 1) if past.calls else 0
        grown = (new.tokens - old.tokens) * share
        added = new.growth_tokens - old.growth_tokens
        before, changes = _list_reusable(past, self._shapes), []
        for call, was, now in zip(past.calls, before, _list_reusable(past, after, grown), strict=True):
            read, prompt = call.cache_read_tokens, call.prompt_tokens or 0
            rate = 1 if for_time and self.has_silent_cache else self.hit_rate
            if self.is_cache_reported and was >= prompt / 2:  # This call shows for itself whether the cache served it.
                rate = min(read / was, 1)
            cached = (now - was) * rate if was or now else min(read / old.tokens, 1) * grown
            changes.append(CallChange(call, grown + added, cached))
        return changes
