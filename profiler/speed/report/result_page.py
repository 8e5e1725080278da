"""The HTML report: one file, with no script and no request."""

from ...render import charts
from ...render.html import render_template
from ..results.schema import CONTROL, TESTS
from ..scoring.formula import GRADES
from . import score_charts
from .result_view import ResultView


def render(view: ResultView) -> str:
    score, say = view.card.score, view.say
    turns = {test: turn for test in (*TESTS, CONTROL) if (turn := score_charts.typical_turn(view.result, test))}
    return render_template(
        "report.html",
        say,
        view=view,
        score=score,
        grades=list(reversed(GRADES)),
        grade_position=score and score_charts.grade_position(score),
        bridge=score and score_charts.bridge(score, say),
        waterfall=charts.waterfall(turns, say) if turns else None,
        control=turns.get(CONTROL),
        probes=charts.waterfall(view.breakdown.probes, say) if view.breakdown.probes else None,
    )
