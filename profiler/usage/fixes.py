"""Remember the costly findings that were shown, notice when one has been fixed, and measure what that saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean

from ..core.record import Amount, Record
from ..openclaw.heartbeat_record import Heartbeat
from .bill import MONTH_DAYS, Bill
from .index.queries import DAY_MS
from .savings import TurnCost

_REMEMBER_MS = 90 * DAY_MS
# A fault is gone if it is down to this share of what it was, over turns in which it would have shown this often.
_REMAINING_SHARE, _MIN_EXPECTED_CASES = 0.25, 5
_RECENT_HEARTBEATS = 2
# These change a turn's whole cost. A failure is a small part of a turn's cost, so that part is measured alone.
_MEASURED_WHOLE = ("heartbeat", "cache_misses", "long_chats")


class ShownFinding(Record):
    """A finding as it stood when it was first shown. The amounts are means over the turns that it bears on."""

    shown_at: Amount
    share: Amount
    case_rate: Amount  # The share of those turns in which the fault showed.
    tokens: Amount
    usd: Amount | None
    predicted_usd: Amount | None  # For a month.
    heartbeat: Heartbeat | None = None
    turns_a_day: Amount = 0  # Since the first of them. Less than a day counts as one, as it does in the bill.


class ShownFindings(Record):
    by_fix: dict[str, ShownFinding] = {}


@dataclass(frozen=True)
class MeasuredSaving:
    fix: str
    since: float
    predicted_usd: float | None
    tokens: float
    usd: float | None
    monthly_tokens: float
    monthly_usd: float | None


def _average(fix: str, costs: Sequence[TurnCost]) -> tuple[float, float | None]:
    """Return the mean tokens and cost of the turns, or of the part of them that the fix is measured by."""
    shares = [1 if fix in _MEASURED_WHOLE else cost.shares[fix] for cost in costs]
    priced = [cost.usd * share for cost, share in zip(costs, shares, strict=True) if cost.usd is not None]
    return fmean(c.tokens * share for c, share in zip(costs, shares, strict=True)), fmean(priced) if priced else None


def _have_same_settings(first: Heartbeat | None, second: Heartbeat | None) -> bool:
    settings = [beat and (beat.every_s, beat.isolated, beat.light, beat.running) for beat in (first, second)]
    return settings[0] == settings[1]


def remember(
    shown: ShownFindings, predicted: dict[str, float | None], costs: list[TurnCost], beat: Heartbeat | None, now: float
) -> None:
    """Add the findings that are being shown. A heartbeat's is renewed for as long as its settings stay the same."""
    shown.by_fix = {fix: known for fix, known in shown.by_fix.items() if now - known.shown_at < _REMEMBER_MS}
    for fix, monthly_usd in predicted.items():
        known, turns = shown.by_fix.get(fix), [cost for cost in costs if fix in cost.shares]
        if turns and (not known or (fix == "heartbeat" and _have_same_settings(known.heartbeat, beat))):
            tokens, usd = _average(fix, turns)
            shown.by_fix[fix] = ShownFinding(
                shown_at=now,
                share=fmean(cost.shares[fix] for cost in turns),
                case_rate=fmean(cost.shares[fix] > 0 for cost in turns),
                tokens=tokens,
                usd=usd,
                predicted_usd=monthly_usd,
                heartbeat=beat if fix == "heartbeat" else None,
                turns_a_day=len(turns) / max((now - min(cost.at for cost in turns)) / DAY_MS, 1),
            )


def measure_savings(
    shown: ShownFindings, costs: list[TurnCost], bill: Bill, beat: Heartbeat | None
) -> list[MeasuredSaving]:
    found = []
    for fix, known in shown.by_fix.items():
        turns = sorted((cost for cost in costs if fix in cost.shares), key=lambda cost: cost.at)
        later = [cost for cost in turns if cost.at > known.shown_at]
        if fix == "heartbeat":
            found.append(_measure_heartbeat(known, later, bill, beat))
        elif after := _find_turns_after_fix(fix, known, later):
            tokens, usd = _average(fix, after)
            tokens_each, turns_a_month = known.tokens - tokens, len(turns) / bill.months
            usd_each = None if usd is None or known.usd is None else known.usd - usd
            so_far = tokens_each * len(after), usd_each and usd_each * len(after)
            monthly = tokens_each * turns_a_month, usd_each and usd_each * turns_a_month
            found.append(MeasuredSaving(fix, after[0].at, known.predicted_usd, *so_far, *monthly))
    return [saving for saving in found if saving]


def _find_turns_after_fix(fix: str, known: ShownFinding, later: list[TurnCost]) -> list[TurnCost]:
    """Find the turn from which on the fault is gone, as the point where the sum of its excess over half peaks."""
    excess = list(accumulate((cost.shares[fix] - known.share / 2 for cost in later), initial=0.0))
    after = later[excess.index(max(excess)) :]
    if not known.share or len(after) * known.case_rate < _MIN_EXPECTED_CASES:
        return []
    return after if fmean(cost.shares[fix] for cost in after) <= _REMAINING_SHARE * known.share else []


def _measure_heartbeat(
    known: ShownFinding, later: list[TurnCost], bill: Bill, beat: Heartbeat | None
) -> MeasuredSaving | None:
    """Hold what the heartbeat spent against its old pace. A pause is no fix, so its settings must have changed."""
    old, is_on = known.heartbeat, beat is not None and beat.running
    if old is None or _have_same_settings(old, beat) or (is_on and len(later) < _RECENT_HEARTBEATS):
        return None
    since, old_turns_a_month = max(known.shown_at, bill.period.since), known.turns_a_day * MONTH_DAYS
    expected_turns = known.turns_a_day * (bill.period.until - since) / DAY_MS
    turns_a_month = old_turns_a_month * old.every_s / beat.every_s if beat and is_on else 0
    tokens_each, usd_each = _average("heartbeat", later[-_RECENT_HEARTBEATS:]) if is_on else (0, 0)
    tokens = known.tokens * expected_turns - sum(cost.tokens for cost in later)
    monthly_tokens = known.tokens * old_turns_a_month - tokens_each * turns_a_month
    if known.usd is None or usd_each is None:
        return MeasuredSaving("heartbeat", since, known.predicted_usd, tokens, None, monthly_tokens, None)
    usd = known.usd * expected_turns - sum(cost.usd or 0 for cost in later)
    monthly_usd = known.usd * old_turns_a_month - usd_each * turns_a_month
    return MeasuredSaving("heartbeat", since, known.predicted_usd, tokens, usd, monthly_tokens, monthly_usd)
