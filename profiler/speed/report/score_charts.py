"""The charts that explain a score. Positions and widths are percentages."""

from itertools import pairwise

from ...core.turn import Turn
from ...render import units
from ...render.charts import Bar
from ...render.text import Translator
from ..results.schema import Result
from ..scoring.formula import GRADES, Score


def grade_position(score: Score) -> float:
    """Place the score on a scale of equally wide grades. The top grade is drawn as ending at twice its floor."""
    floors = [floor for _, floor in reversed(GRADES)]
    bands = list(pairwise([*floors, 2 * floors[-1]]))
    passed = sum(min(max((score.value - low) / (high - low), 0), 1) for low, high in bands)
    return passed / len(bands) * 100


def build_score_steps(score: Score, say: Translator) -> list[Bar]:
    """Draw what each term adds and each multiplier takes, ending at the score."""
    steps = [
        ("generation", score.generation, say("score_step.generation_detail")),
        ("first_token", score.generation + score.first_token, say("score_step.first_token_detail")),
        ("tools", score.subtotal, say("score_step.tools_detail")),
        ("context", score.after_context, f"×{score.context_ratio:.3f}"),
        ("recovery", score.exact, f"×{score.recovery_rate:.3f}"),
    ]
    scale = 100 / (max(score.subtotal, score.after_context) or 1)
    bars, level = [], 0.0
    for name, reached, detail in steps:
        kind = "loss" if reached < level else "gain"
        left, width = min(level, reached) * scale, abs(reached - level) * scale
        bars.append(Bar(kind, left, width, say(f"score_step.{name}"), units.signed(reached - level), detail))
        level = reached
    return [*bars, Bar("total", 0, score.exact * scale, say("score_step.score"), units.points(score.value))]


def pick_typical_turn(result: Result, test: str) -> Turn | None:
    """Pick the turn of the median round. A failed one is picked only if no round gave timings."""
    samples = [sample for sample in result.samples if sample.test == test]
    turns = [s.timed_turn for s in samples if s.timed_turn] or [s.turn for s in samples if s.turn]
    return sorted(turns, key=lambda turn: turn.runtime_ms)[(len(turns) - 1) // 2] if turns else None
