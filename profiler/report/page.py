"""The HTML report: one file, with no script and no request."""

import functools
import os
import pickle
from contextlib import suppress

import jinja2
from jinja2.bccache import Bucket

from .. import VERSION
from ..base import places
from ..results.schema import CONTROL, TESTS
from ..scoring.formula import GRADES
from . import charts, units
from .text import Text
from .view import View


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling the templates is a fifth of what `score` takes. A cache that cannot be used only loses that."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, pickle.UnpicklingError, EOFError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            os.makedirs(self.directory, exist_ok=True)
            super().dump_bytecode(bucket)


@functools.cache
def _environment(language: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(places.ROOT / "templates"),
        bytecode_cache=_Compiled(str(places.cache() / "templates" / VERSION)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(say=Text(language), units=units, version=VERSION)
    return environment


def render_template(name: str, say: Text, **values: object) -> str:
    return _environment(say.language).get_template(name).render(**values)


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
