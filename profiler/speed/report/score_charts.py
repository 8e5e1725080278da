"""The charts that explain a score. Positions and widths are percentages."""

from itertools import pairwise

from ...render import units
from ...render.charts import Bar
from ...render.text import Translator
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
