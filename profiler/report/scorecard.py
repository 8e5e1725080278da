"""A scored result, and its `--json` form."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..base.shapes import Json
from ..results.baselines import Baseline
from ..results.schema import Result
from ..scoring import formula, statistics
from ..scoring.comparison import Comparison, Delta, compare


@dataclass
class Scorecard:
    result: Result
    metrics_file: Path
    baseline: Baseline | None = None
    wanted_baseline: bool = False
    report_file: Path | None = None
    saved_baseline: Path | None = None

    @cached_property
    def score(self) -> formula.Score | None:
        return formula.score(self.result)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        return statistics.interval(formula.round_scores(self.result.rounds))

    @cached_property
    def comparison(self) -> Comparison | None:
        return compare(self.baseline.result, self.result) if self.baseline else None

    def as_json(self) -> Json:
        return {
            "score": self.score and self.score.value,
            "grade": self.score and self.score.grade,
            "score_interval": self.interval and [round(end, 1) for end in self.interval],
            "partial": self.result.is_partial,
            "simulated": self.result.model.simulated,
            "metrics": self.result.content(),
            "metrics_file": str(self.metrics_file),
            "report_file": self.report_file and str(self.report_file),
            "saved_baseline": self.saved_baseline and str(self.saved_baseline),
            "findings": [],
            "comparison": self._comparison_json(),
        }

    def _comparison_json(self) -> Json | None:
        if not (self.comparison and self.baseline):
            return None
        return {
            "baseline_file": str(self.baseline.path),
            "score_delta": self.comparison.score_delta,
            "regression": self.comparison.regression,
            "cause": None,
            "warnings": [caveat.id for caveat in self.comparison.caveats],
            "score": _delta_json(self.comparison.score),
            "metrics": {key: _delta_json(delta) for key, delta in self.comparison.metrics.items()},
        }


def _delta_json(delta: Delta) -> Json:
    change = delta.change
    return {
        "before": delta.before,
        "after": delta.after,
        "change_pct": None if delta.change_pct is None else round(delta.change_pct, 1),
        "verdict": delta.verdict,
        "significant": delta.significant,
        "interval_pct": change and [round((end - 1) * 100, 1) for end in (change.low, change.high)],
    }
