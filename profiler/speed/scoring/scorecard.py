"""A scored result."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ...core import statistics
from ..results.baselines import Baseline
from ..results.schema import Result
from . import formula
from .comparison import Comparison, compare
from .metric_budgets import BudgetCheck


@dataclass
class Scorecard:
    result: Result
    metrics_file: Path
    baseline: Baseline | None = None
    wanted_baseline: bool = False
    report_file: Path | None = None
    saved_baseline: Path | None = None
    ratio_test: statistics.RatioTest = statistics.estimate_ratio
    budgets: list[BudgetCheck] = field(default_factory=list)

    @cached_property
    def score(self) -> formula.Score | None:
        return formula.compute_score(self.result)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        return statistics.compute_confidence_interval(formula.compute_round_scores(self.result.rounds))

    @cached_property
    def comparison(self) -> Comparison | None:
        return compare(self.baseline.result, self.result, self.ratio_test) if self.baseline else None
