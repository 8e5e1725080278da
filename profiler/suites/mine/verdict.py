"""Say for each kind of work whether it can move to the candidate, and what that would save."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from ...llm.usage import Prices
from ...usage.bill import MONTH_DAYS
from ..run_format import AttemptUsage, Row
from .sample import Sample, SampledTurn, Work

Verdict = Literal["move", "no_saving", "stay", "needs_judge", "incomplete", "too_few", "original_varies", "same_model"]

# Work can move if this share of its turns agrees, and the interval reaches no lower than `LEAST_BOUND`.
WANTED_SHARE, LEAST_BOUND = 0.9, 0.7
_LEAST_TO_STAY = 3
_Z = 1.96


def compute_wilson_interval(share: float, count: int) -> tuple[float, float]:
    """Unlike Student's, this 95% interval holds for a few turns that all agree."""
    centre, scale = share + _Z**2 / (2 * count), 1 + _Z**2 / count
    margin = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    return max((centre - margin) / scale, 0), min((centre + margin) / scale, 1)


LEAST_TURNS = next(count for count in range(1, 100) if compute_wilson_interval(1, count)[0] >= LEAST_BOUND)


@dataclass(frozen=True)
class Agreement:
    """An attempt that failed or stayed undecided counts against `least` and for `most`. The unit is the turn."""

    turns: int
    least: float
    most: float
    failed: int  # This many attempts could not be made, or ended in the provider's error.

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Agreement | None":
        by_turn = defaultdict(list)
        tried = [row for row in rows if not row.cut_short]
        for row in tried:
            by_turn[row.task_id].append(row.score)
        if not by_turn:
            return None
        least, most = (
            fmean(fmean(unknown if score is None else score for score in scores) for scores in by_turn.values())
            for unknown in (0, 1)
        )
        return cls(len(by_turn), least, most, sum(not row.gradable for row in tried))

    @property
    def interval(self) -> tuple[float, float]:
        return compute_wilson_interval(self.least, self.turns)[0], compute_wilson_interval(self.most, self.turns)[1]


@dataclass(frozen=True)
class WorkResult:
    work: Work
    verdict: Verdict
    agreement: Agreement | None
    compared: Agreement | None  # This is the compared run's.
    missed_reports: int  # The original had something to say in this many turns, and the candidate stayed silent.
    turns_left: int  # These were sampled, and the run stopped before it had replayed them.
    usd_per_month: float | None
    candidate_usd_per_month: float | None

    @property
    def saving_usd_per_month(self) -> float | None:
        now, then = self.usd_per_month, self.candidate_usd_per_month
        return None if now is None or then is None else now - then


def _predict_usage(work: Work, turns: Mapping[str, SampledTurn], rows: Sequence[Row]) -> AttemptUsage:
    """Scale the work's own tokens by how many calls the candidate made and how much it wrote. The cache hits stay."""
    pairs = [(turns[row.task_id], row.usage) for row in rows if row.gradable and row.usage.requests]
    calls = sum(now.requests for _, now in pairs) / (sum(was.model_calls for was, _ in pairs) or 1) or 1
    written = [(was.usage.output_tokens, now.output_tokens) for was, now in pairs]
    counted = [(was, now) for was, now in written if was and now]
    output = sum(now for _, now in counted) / sum(was for was, _ in counted) if counted else 1
    usage = work.usage
    return AttemptUsage(
        input_tokens=round((usage.input_tokens or 0) * calls),
        cache_read_tokens=round(usage.cache_read_tokens * calls),
        cache_write_tokens=round(usage.cache_write_tokens * calls),
        output_tokens=round((usage.output_tokens or 0) * output),
    )


def _decide(agreement: Agreement | None, missed_reports: int, original: Agreement | None) -> Verdict:
    """`original` is how well the original model agreed with itself, where that was measured."""
    if agreement is None:
        return "too_few"
    low, high = agreement.interval
    if missed_reports:
        return "stay"
    if agreement.least >= WANTED_SHARE and low >= LEAST_BOUND:
        return "move"
    if original and original.most < WANTED_SHARE and high >= original.most:
        return "original_varies"
    if high < WANTED_SHARE and agreement.turns >= _LEAST_TO_STAY:
        return "stay"
    if agreement.failed:
        return "incomplete"
    return "needs_judge" if agreement.turns >= LEAST_TURNS and agreement.least < agreement.most else "too_few"


@dataclass(frozen=True)
class Replayed:
    """One model's rows."""

    model: str
    rows: Sequence[Row]


def judge_works(
    sample: Sample, run: Replayed, prices: Prices | None, silent: set[str], other: Replayed | None
) -> list[WorkResult]:
    """`silent` has the turns in which the candidate wrongly stayed silent."""
    results, months = [], sample.days / MONTH_DAYS
    for work in sample.works:
        turns = {turn.id: turn for turn in sample.turns if turn.work == work.id}
        rows = [row for row in run.rows if row.task_id in turns]
        agreement, missed = Agreement.of(rows), len(silent & turns.keys())
        compared = Agreement.of([row for row in other.rows if row.task_id in turns]) if other else None
        now, then = (
            usd / months if work.usage.tokens and (usd := usage.compute_cost(at)) is not None else None
            for usage, at in ((work.usage, work.prices), (_predict_usage(work, turns, rows), prices))
        )
        verdict = _decide(agreement, missed, compared if other and other.model == work.source.model else None)
        left = len(turns) - (agreement.turns if agreement else 0)
        if verdict == "too_few" and left:
            verdict = "incomplete"
        if run.model == work.present_model:
            verdict, then = "same_model", None
        elif verdict == "move" and now is not None and then is not None and then >= now:
            verdict = "no_saving"
        results.append(WorkResult(work, verdict, agreement, compared, missed, left, now, then))
    return results
