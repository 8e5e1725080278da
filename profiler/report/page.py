"""The HTML report: one file, with no script and no request."""

import jinja2

from .. import VERSION
from ..base import places
from ..results.schema import CONTROL, TESTS
from ..scoring.formula import GRADES
from . import charts, units
from .text import Text
from .view import View


def render_template(name: str, say: Text, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(places.ROOT / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(say=say, units=units, version=VERSION)
    return environment.get_template(name).render(**values)


def render(view: View) -> str:
    score, say = view.card.score, view.say
    turns = {test: turn for test in (*TESTS, CONTROL) if (turn := charts.typical_turn(view.result, test))}
    return render_template(
        "report.html",
        say,
        view=view,
        score=score,
        grades=list(reversed(GRADES)),
        grade_position=score and charts.grade_position(score),
        bridge=score and charts.bridge(score, say),
        waterfall=charts.waterfall(turns, say) if turns else None,
        control=turns.get(CONTROL),
        probes=charts.waterfall(view.breakdown.probes, say) if view.breakdown.probes else None,
    )
