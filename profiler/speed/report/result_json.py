"""A scorecard as `--json` gives it."""

from dataclasses import asdict

from ...core.json_access import Json
from ..scoring.comparison import Delta
from .result_view import ResultView


def as_json(view: ResultView) -> Json:
    card = view.card
    return {
        "valid": card.result.is_valid,
        "failed_tests": [{"id": test.id, "reason": test.reason} for test in card.result.failed_tests],
        "score": card.score and card.score.value,
        "grade": card.score and card.score.grade,
        "score_interval": card.interval and [round(end, 1) for end in card.interval],
        "partial": card.result.is_partial,
        "simulated": card.result.model.simulated,
        "metrics": card.result.to_json(),
        "metrics_file": str(card.metrics_file),
        "report_file": card.report_file and str(card.report_file),
        "saved_baseline": card.saved_baseline and str(card.saved_baseline),
        **view.advisor.as_json(),
        "time": view.breakdown.as_json(),
        "context": view.prompt and view.prompt.as_json(),
        "comparison": comparison_json(view),
        "budgets": [asdict(check.budget) | {"value": check.value, "passed": check.passed} for check in card.budgets],
    }


def comparison_json(view: ResultView) -> Json | None:
    comparison, baseline = view.card.comparison, view.card.baseline
    if not (comparison and baseline):
        return None
    return {
        "baseline_file": str(baseline.path),
        "score_delta": comparison.score_delta,
        "verdict": comparison.verdict,
        "lost_tests": comparison.lost_tests,
        "regression": comparison.is_regression,
        "cause": comparison.cause and comparison.cause.name,
        "cause_text": view.cause or None,
        "shares": {key: round(points, 2) for key, points in comparison.points_by_metric.items()},
        "differences": [asdict(difference) for difference in comparison.differences],
        "warnings": [caveat.id for caveat in comparison.caveats],
        "score": _delta_json(comparison.score),
        "metrics": {key: _delta_json(delta) for key, delta in comparison.metrics.items()},
    }


def _delta_json(delta: Delta) -> Json:
    change = delta.change
    return {
        "before": delta.before,
        "after": delta.after,
        "change_pct": None if delta.change_pct is None else round(delta.change_pct, 1),
        "verdict": delta.verdict,
        "rounds_needed": delta.rounds_needed,
        "significant": delta.is_significant,
        "interval_pct": change and [round((end - 1) * 100, 1) for end in (change.low, change.high)],
    }
