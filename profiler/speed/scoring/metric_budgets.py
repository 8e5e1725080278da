"""`--budget`: absolute limits on the score or a metric, which hold whatever the baseline is."""

import math
import re
from dataclasses import dataclass

from ...core.errors import BadInput
from ..results.metrics import METRICS_BY_KEY
from ..results.schema import Result
from .formula import compute_score

SCORE = "score"
_BUDGET_SYNTAX = re.compile(r"\s*(\w+)\s*(<=?|>=?|=|:)\s*(\S+)\s*")


@dataclass(frozen=True)
class MetricBudget:
    metric: str
    limit: float
    is_minimum: bool


@dataclass(frozen=True)
class BudgetCheck:
    budget: MetricBudget
    value: float | None

    @property
    def passed(self) -> bool:
        """Say whether the value is within the budget. An unknown value fails."""
        if self.value is None:
            return False
        return self.value >= self.budget.limit if self.budget.is_minimum else self.value <= self.budget.limit


def parse_budget(text: str) -> MetricBudget:
    """Parse a budget. The metric's better direction makes `ttft_ms=3000` a maximum and `score=500` a minimum."""
    if not (match := _BUDGET_SYNTAX.fullmatch(text)):
        raise BadInput("budget_form", typed=text)
    metric, sign, number = match.groups()
    if metric != SCORE and metric not in METRICS_BY_KEY:
        raise BadInput("budget_metric", metric=metric, known=", ".join([SCORE, *METRICS_BY_KEY]))
    try:
        limit = float(number)
    except ValueError:
        raise BadInput("budget_form", typed=text) from None
    if not 0 <= limit < math.inf:
        raise BadInput("budget_form", typed=text)
    if metric == "recovery_rate" and limit > 1:
        raise BadInput("budget_share", typed=text)
    is_minimum = metric == SCORE or METRICS_BY_KEY[metric].higher_is_better
    if sign[0] == ("<" if is_minimum else ">"):
        raise BadInput("budget_direction", typed=text, wanted=f"{metric}{'>=' if is_minimum else '<='}{number}")
    return MetricBudget(metric, limit, is_minimum)


def check_budget(budget: MetricBudget, result: Result) -> BudgetCheck:
    """Check a result against a budget. The figures of an invalid run prove nothing, so they count as unknown."""
    scored = compute_score(result)
    value = (scored.value if scored else None) if budget.metric == SCORE else result.get_value(budget.metric)
    return BudgetCheck(budget, value if result.is_valid or budget.metric == "recovery_rate" else None)
