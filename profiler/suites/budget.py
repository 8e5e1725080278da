"""Keep a command within its limits on tokens and money, by giving each attempt a share that it cannot pass."""

import asyncio
import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median
from typing import Literal

from ..llm.usage import Prices
from .metering import Allowance
from .run_format import Attempt, AttemptUsage, Limit, Row

ATTEMPT_TOKENS = 2_000_000
# Beside others, an attempt gets at least this many times what the costliest so far took.
_SHARE_FACTOR = 3
_REMEMBERED = 200
_WORTH_A_RETRY = 1.5
# Until a model without a known price has been billed once, it is taken to be among the costliest.
_HIGH_USD_A_TOKEN = 30 / 1e6
_NAMES: tuple[Limit, ...] = ("max_tokens", "max_cost")
Amounts = dict[Limit, float]


@dataclass(frozen=True)
class Grant:
    size: int
    reserved: Amounts
    allowance: Allowance


def _get_amounts(attempt: Attempt) -> Amounts:
    tokens, usd = attempt.usage.tokens, attempt.usage.cost_usd or 0
    return {"max_tokens": max(tokens, attempt.counted_tokens), "max_cost": max(usd, attempt.counted_usd)}


def _is_much_larger(new: Allowance, old: Allowance) -> bool:
    return new.tokens > _WORTH_A_RETRY * old.tokens or (new.usd or 0) > _WORTH_A_RETRY * (old.usd or 0)


class SuiteBudget:
    """One budget serves all the runs of a command, and their judge."""

    def __init__(self) -> None:
        self._limits: Amounts = dict.fromkeys(_NAMES, math.inf)
        self._spent: Amounts = dict.fromkeys(_NAMES, 0.0)
        self._reserved: Amounts = dict.fromkeys(_NAMES, 0.0)
        self._users = 0  # This counts the attempts and verdicts for which something is reserved.
        self._ungraded = 0
        self._seen: deque[Amounts] = deque(maxlen=_REMEMBERED)  # Each is for one unit of an attempt's size.
        self._is_default = True
        self.reached: Limit | None = None
        self.next_model(None, ATTEMPT_TOKENS, 1, 0)

    def count(self, rows: Iterable[Row]) -> None:
        """Count what earlier commands spent on one run. An attempt that was graded twice was made once."""
        for row in {(row.slot, row.started_at): row for row in rows}.values():
            self._spend(_get_amounts(row))
            self._remember(row)
            if row.judge:
                self._spend({"max_tokens": row.judge.usage.tokens, "max_cost": row.judge.usage.cost_usd or 0})

    def set_limits(self, max_tokens: int | None, max_cost: float | None, default_tokens: int) -> None:
        """The user's limits are for a whole run, and the default for the work that is left."""
        self._is_default = max_tokens is None and max_cost is None
        tokens = self._spent["max_tokens"] + default_tokens if self._is_default else max_tokens or math.inf
        self._limits = {"max_tokens": tokens, "max_cost": max_cost or math.inf}

    def next_model(self, prices: Prices | None, attempt_tokens: int, workers: int, reply_tokens: int) -> None:
        """`reply_tokens` is the longest reply, which is all that cannot be known before a request is sent."""
        self._reply_tokens = reply_tokens
        self._prices, self._attempt_tokens, self._workers = prices, attempt_tokens, workers
        self._measured = False
        self._usd_a_token = _HIGH_USD_A_TOKEN
        self.cost_unknown = False  # Where it is, `--max-cost` cannot be kept.

    def _spend(self, amounts: Amounts) -> None:
        self._spent = {name: self._spent[name] + amounts[name] for name in _NAMES}

    def _reserve(self, amounts: Amounts, sign: int) -> None:
        self._users += sign
        self._reserved = {name: self._reserved[name] + sign * amounts[name] if self._users else 0 for name in _NAMES}

    def _get_free(self) -> Amounts:
        return {name: self._limits[name] - self._spent[name] - self._reserved[name] for name in _NAMES}

    def _remember(self, attempt: Attempt) -> None:
        if (attempt.usage.requests or attempt.counted_tokens) and not attempt.cut_short:
            self._seen.append(
                {name: spent / (len(attempt.answers) or 1) for name, spent in _get_amounts(attempt).items()}
            )

    def admit(self, size: int, too_small: Allowance | None = None) -> Grant | Literal["wait", "stop"]:
        """`too_small` has cut this attempt short before. After a grant, call `settle`, then `finish_grading`."""
        free, alone = self._get_free(), not (self._users or self._ungraded)
        seen = {name: [amounts[name] * size for amounts in self._seen] or [0] for name in _NAMES}
        if alone:
            short = next((name for name in _NAMES if free[name] <= 0 or free[name] < median(seen[name])), None)
            if short or self.cost_unknown or self.reached:
                self.reached = self.reached or short
                return "stop"
            shares = free if too_small or self._workers == 1 or not self._is_cost_known else self._divide(free, seen)
        elif too_small or self.cost_unknown or self.reached or not self._is_cost_known:
            return "wait"
        else:
            shares = self._divide(free, seen)
        shares = shares | {"max_tokens": min(shares["max_tokens"], self._attempt_tokens)}
        # With one worker, only a verdict can be under way. A smaller share would not be worth the time saved.
        is_partial = self._workers == 1 and shares["max_tokens"] < self._attempt_tokens
        extra = self._longest_reply()
        if not alone and (is_partial or any(shares[name] + extra[name] > free[name] for name in _NAMES)):
            return "wait"
        shares = {name: min(shares[name], free[name]) for name in _NAMES}
        allowance = self._to_allowance(shares)
        if too_small and not _is_much_larger(allowance, too_small):
            self.reached = self._find_nearest_limit(free)
            return "stop"
        reserved = {name: share + extra[name] if share < math.inf else 0 for name, share in shares.items()}
        self._reserve(reserved, 1)
        return Grant(size, reserved, allowance)

    @property
    def _is_cost_known(self) -> bool:
        """Unless the limit is far off, a model's first attempt runs alone, and shows what one takes."""
        return self._measured or (self._is_default and self._get_free()["max_tokens"] > self._attempt_tokens)

    def _longest_reply(self) -> Amounts:
        """Each attempt may pass its share by that much, so it is kept free beside the share."""
        usd_a_token = self._prices["output"] / 1e6 if self._prices else self._usd_a_token
        return {"max_tokens": self._reply_tokens, "max_cost": self._reply_tokens * usd_a_token}

    def _divide(self, free: Amounts, seen: dict[Limit, list[float]]) -> Amounts:
        """Return one attempt's share. A single worker shares with no other, and takes all but room for a reply."""
        extra = self._longest_reply()
        even = {n: free[n] - extra[n] if self._workers == 1 else free[n] / (2 * self._workers) for n in _NAMES}
        return {name: max(_SHARE_FACTOR * max(seen[name]), even[name]) for name in _NAMES}

    def _to_allowance(self, shares: Amounts) -> Allowance:
        tokens, usd = shares["max_tokens"], shares["max_cost"]
        if self._prices is None:
            tokens, usd = min(tokens, usd / self._usd_a_token), math.inf
        return Allowance(tokens, tokens >= self._attempt_tokens, usd if usd < math.inf else None, self._prices)

    def _find_nearest_limit(self, free: Amounts) -> Limit:
        """Return the limit that is nearer to being spent."""
        return min(_NAMES, key=lambda name: free[name] / self._limits[name] if free[name] < math.inf else 1)

    def settle(self, grant: Grant, attempt: Attempt | None, *, lost: bool = False) -> None:
        """What a `lost` worker spent is not known, so it is taken to be as much as the costliest attempt."""
        self._reserve(grant.reserved, -1)
        if lost:
            costliest = {name: max((seen[name] for seen in self._seen), default=0) * grant.size for name in _NAMES}
            self._spend(costliest)
        if attempt is None:
            return
        self._ungraded += 1
        self._spend(_get_amounts(attempt))
        self._remember(attempt)
        if (usage := attempt.usage).requests or attempt.counted_tokens:
            self._measured = True
            self.cost_unknown |= not _get_amounts(attempt)["max_cost"] and self._limits["max_cost"] < math.inf
            self._usd_a_token = usage.cost_usd / usage.tokens if usage.cost_usd and usage.tokens else self._usd_a_token

    def finish_grading(self) -> None:
        self._ungraded -= 1

    async def admit_judge(self, most: AttemptUsage) -> Amounts | None:
        """Wait until attempts release enough of the budget. Pass the result to `settle_judge`."""
        needed: Amounts = {"max_tokens": most.tokens, "max_cost": most.cost_usd or 0}
        while short := next((name for name, free in self._get_free().items() if needed[name] > free), None):
            if not self._users:
                self.reached = self.reached or short
                return None
            await asyncio.sleep(0.1)
        self._reserve(needed, 1)
        return needed

    def settle_judge(self, reserved: Amounts, usage: AttemptUsage) -> None:
        self._reserve(reserved, -1)
        self._spend({"max_tokens": usage.tokens, "max_cost": usage.cost_usd or 0})
