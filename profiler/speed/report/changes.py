"""What changed between two runs, in words."""

from ...render import charts, units
from ...render.text import Translator, join_first
from ..results.metrics import METRICS_BY_KEY
from ..scoring.cause import MeasureChange
from ..scoring.comparison import Comparison
from ..scoring.setup_differences import Difference

_MOST_NAMED = 5
# These parts of a set-up can move each measure.
_AFFECTED_BY = {
    "failures": ("release", "model", "thinking", "search", "plugins", "tools"),
    "prep": ("release", "mcp_servers", "plugins", "skills", "node", "machine"),
    "model_wait": ("model", "thinking", "context_window", "release", "machine"),
    "decode": ("model", "context_window", "machine"),
    "tools": ("search", "release", "plugins", "machine"),
    "context": ("file", "tools", "skills", "mcp_servers", "plugins", "release", "model"),
}


def describe_difference(found: Difference, say: Translator) -> str:
    def names(key: str, items: tuple[str, ...]) -> list[str]:
        return [say(key, names=join_first(items, _MOST_NAMED))] if items else []

    if found.what == "file":
        return say("diff.file", name=found.name, before=f"{found.before:,}", after=f"{found.after:,}")
    before, after = (
        say.of(found.what, side) if found.what in ("search", "compaction", "thinking") else side
        for side in (found.before, found.after)
    )
    text = say("diff.value", what=say(f"differs.{found.what}"), before=before, after=after)
    details = names("diff.added", found.added) + names("diff.removed", found.removed)
    return text + (say("compare.confidence", text=say("text.semicolon").join(details)) if details else "")


def describe_movement(movement: MeasureChange, say: Translator) -> str:
    unit = METRICS_BY_KEY[movement.measure].unit if movement.measure in METRICS_BY_KEY else "ms"
    return say(
        "cause.rose" if movement.after > movement.before else "cause.fell",
        what=say(f"measure.{movement.measure}"),
        before=units.amount(movement.before, unit),
        after=units.amount(movement.after, unit),
    )


def describe_cause(comparison: Comparison, say: Translator) -> str:
    """Say in one sentence what moved, what changed that could move it, and what stayed as it was."""
    if (moved := comparison.cause) is None:
        return ""
    changed = [d for what in _AFFECTED_BY[moved.name] for d in comparison.differences if d.what == what]
    if any(d.what == "release" for d in changed):  # Each release brings skills of its own.
        changed = [d for d in changed if d.what != "skills"]
    unconfirmed = say("compare.confidence", text=say("change.unconfirmed")) if comparison.score.change is None else ""
    clauses = [describe_movement(moved, say) + unconfirmed]
    clauses += list(dict.fromkeys(say(f"changed.{d.what}", name=d.name) for d in changed))[:2]
    if not comparison.differences and not any(caveat.id == "hand_written" for caveat in comparison.caveats):
        clauses.append(say("cause.same_setup"))
    steady = {movement.measure for movement in comparison.measure_changes if movement.is_steady}
    if {"model_wait_ms", "decode_tok_s"} <= steady:
        clauses.append(say("cause.same_model"))
    elif "prep_ms" in steady:
        clauses.append(say("cause.same_openclaw"))
    # The prompt's size weighs heavily in the score, so it can outweigh a measure that moved much further.
    points, delta = comparison.points_by_metric["context_ratio"], comparison.score_delta
    has_moved = comparison.score.verdict in ("better", "worse") and not comparison.is_decided_by_tests
    if moved.name != "context" and has_moved and points * delta > delta**2 / 2:
        clauses.append(say("cause.mostly_context", points=units.signed(points)))
    return say("text.semicolon").join(clauses) + say("text.stop")


def build_share_bars(comparison: Comparison, say: Translator) -> list[charts.Bar]:
    """Draw each metric's share of the change in score to either side of zero, the largest first."""
    points = sorted(comparison.points_by_metric.items(), key=lambda item: -abs(item[1]))
    # A delta that is mere noise must not fill the chart.
    scale = 50 / max(abs(points[0][1]), comparison.score.before / 10, 1)
    return [
        charts.Bar(
            "loss" if value < 0 else "gain",
            50 + min(value, 0) * scale,
            abs(value) * scale,
            say(f"metric.{key}"),
            units.signed(value),
        )
        for key, value in points
        if abs(value) >= 0.05
    ]
