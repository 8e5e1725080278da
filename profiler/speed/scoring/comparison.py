"""Compare a result with a baseline."""

from dataclasses import dataclass

from ...core import statistics
from ...core.statistics import Verdict
from ..results.metrics import METRICS
from ..results.schema import Result
from .cause import MeasureChange, compute_changes, find_cause
from .formula import compute_round_scores, compute_score, split_score_change
from .setup_differences import Difference, find_setup_differences


@dataclass(frozen=True)
class Delta:
    before: float
    after: float
    higher_is_better: bool
    change: statistics.RatioEstimate | None
    # Set for the figures that the regression gate uses: a fall beyond the band is `worse` however much the rounds vary.
    is_gated: bool = False

    @property
    def change_pct(self) -> float | None:
        if self.before == 0:
            return 0.0 if self.after == 0 else None
        return round((self.after - self.before) / self.before * 100, 9)  # Exactly 10% must not come out over it.

    @property
    def _is_in_band(self) -> bool:
        return self.change_pct is not None and abs(self.change_pct) <= statistics.BAND * 100

    @property
    def verdict(self) -> Verdict:
        in_band = self._is_in_band
        direction: Verdict = "better" if (self.after > self.before) == self.higher_is_better else "worse"
        if self.change is None or (self.is_gated and direction == "worse" and not in_band):
            return "same" if in_band else direction
        if self.change.within_band:
            return "same"
        agrees = self.change.beyond_band and (self.change.ratio > 1) == (self.after > self.before)
        return direction if agrees and not in_band else "inconclusive"

    @property
    def rounds_needed(self) -> int | None:
        """Estimate the rounds that each side needs to decide an inconclusive change, or None if no run has so many."""
        if not self.change or self.verdict != "inconclusive":
            return None
        # If the medians and the means disagree, the rounds are of two kinds, and more rounds would decide nothing.
        agree = self._is_in_band == (abs(self.change.ratio - 1) <= statistics.BAND)
        return self.change.estimate_rounds_needed() if agree else None

    @property
    def is_significant(self) -> bool | None:
        return self.change.significant if self.change else None


@dataclass(frozen=True)
class Caveat:
    """A way in which the two runs did not do the same work."""

    id: str
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class Comparison:
    score: Delta
    metrics: dict[str, Delta]  # Only the metrics that both results have.
    caveats: list[Caveat]
    differences: list[Difference]
    points_by_metric: dict[str, float]  # The points of the delta that are due to each scored metric.
    measure_changes: list[MeasureChange]
    lost_tests: list[str]  # The ids of tests that pass less often than in the baseline, or no longer run.
    became_valid: bool

    @property
    def score_delta(self) -> float:
        return round(self.score.after - self.score.before, 1)

    @property
    def cause(self) -> MeasureChange | None:
        """Return what moved most in the verdict's direction, or else in either."""
        agreeing = [change for change in self.measure_changes if change.verdict == self.verdict]
        return find_cause(agreeing) or find_cause(self.measure_changes)

    @property
    def is_cause_of_verdict(self) -> bool:
        return self.cause is not None and self.cause.verdict == self.verdict

    @property
    def is_decided_by_tests(self) -> bool:
        return bool(self.lost_tests) or self.became_valid or self.verdict != self.score.verdict

    @property
    def verdict(self) -> Verdict:
        """Judge passed tests before speed, since a model that does nothing is quick."""
        passed = self.metrics["recovery_rate"]
        if self.lost_tests or passed.verdict == "worse":
            return "worse"
        return "better" if self.became_valid else self.score.verdict

    @property
    def is_regression(self) -> bool:
        return self.verdict == "worse"


def compare(before: Result, after: Result, test: statistics.RatioTest = statistics.estimate_ratio) -> Comparison | None:
    """Compare two results, or return None if either has no score."""
    old, new = compute_score(before), compute_score(after)
    if old is None or new is None:
        return None
    metrics = {}
    for metric in METRICS:
        was, now = before.get_value(metric.key), after.get_value(metric.key)
        if was is not None and now is not None:
            change = test(before.get_round_values(metric.key), after.get_round_values(metric.key))
            metrics[metric.key] = Delta(was, now, metric.higher_is_better, change, metric.key == "recovery_rate")
    overall = test(compute_round_scores(before.rounds), compute_round_scores(after.rounds))
    return Comparison(
        score=Delta(old.value, new.value, True, overall, is_gated=True),
        metrics=metrics,
        caveats=_find_caveats(before, after),
        differences=find_setup_differences(before, after),
        points_by_metric=split_score_change(old, new),
        measure_changes=compute_changes(before, after, test),
        lost_tests=_find_lost_tests(before, after),
        became_valid=after.is_valid and not before.is_valid,
    )


def _find_lost_tests(before: Result, after: Result) -> list[str]:
    rates = {str(test.id): test.pass_rate for test in after.tests}
    rate_if_absent = 0 if after.run else None  # A hand-written file need not list its tests.
    return [
        str(test.id)
        for test in before.tests
        if (rate := rates.get(str(test.id), rate_if_absent)) is not None and rate < (test.pass_rate or 0)
    ]


def _list_tests_run(result: Result) -> str:
    return ", ".join(str(test.id) for test in result.tests if test.status != "skipped")


def _find_caveats(before: Result, after: Result) -> list[Caveat]:
    caveats = []
    if before.run and after.run:
        if before.run.id == after.run.id:
            caveats.append(Caveat("same_run"))
        if before.run.prompts != after.run.prompts:
            caveats.append(Caveat("prompt_language", before.run.prompts, after.run.prompts))
        elif before.run.prompts_hash != after.run.prompts_hash:
            caveats.append(Caveat("prompt_wording", before.run.prompts_hash, after.run.prompts_hash))
        if before.run.driver != after.run.driver:
            caveats.append(Caveat("driver"))
    elif before.run or after.run:
        caveats.append(Caveat("hand_written"))
    if before.tests and after.tests and _list_tests_run(before) != _list_tests_run(after):
        caveats.append(Caveat("test_set", _list_tests_run(before), _list_tests_run(after)))
    if before.model.simulated != after.model.simulated:
        caveats.append(Caveat("simulated"))
    if not before.is_valid:
        caveats.append(Caveat("baseline_invalid"))
    if before.is_partial:
        caveats.append(Caveat("baseline_partial"))
    if before.host and before.host.busy:
        caveats.append(Caveat("baseline_busy"))
    return caveats
