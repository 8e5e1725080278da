"""The report of a benchmark result. Each section is one function, and `build_report` lists them in order."""

from functools import partial

from ...render import charts
from ...render.report import (
    Bars,
    Bullets,
    Cell,
    Facts,
    Figures,
    Graphic,
    Header,
    Heading,
    PerOutput,
    Prose,
    Report,
    Section,
    Styled,
    Table,
    Tags,
)
from ..findings.timing import Timing
from ..results.schema import CONTROL
from ..scoring.formula import GRADES
from . import chat_summary, result_json, score_charts
from .result_view import ResultView


def _leads_with_cause(view: ResultView) -> bool:
    """A change that points another way than the verdict is told further down."""
    return view.card.comparison is not None and view.card.comparison.is_cause_of_verdict


def _header(view: ResultView) -> Header:
    score = view.card.score
    position = score and score_charts.grade_position(score)
    return Header(
        view.say("page.title"),
        view.headline,
        view.badges,
        [Tags(view.subject), Prose([view.precision], "muted"), PerOutput(text=[Prose([view.formula], "muted")])],
        Graphic("speed.html", "score", (view.score, score, list(reversed(GRADES)), position)),
        verdict=[
            Prose([view.comparison_line]),
            Prose([view.simulated_side], "fair"),
            Prose([view.cause if _leads_with_cause(view) else "", *view.gate_lines], "strong"),
        ],
    )


def _changes(view: ResultView) -> Section:
    say = view.say
    hint = Prose([say("page.shares_hint")] if view.shares else [], "muted")
    shares = PerOutput([hint, Bars(view.shares)], [Prose([view.shares_line])])
    cause = Prose(["" if _leads_with_cause(view) else view.cause])
    return Section(say("page.changed"), [cause, shares, Heading(say("page.differences")), Bullets(view.differences)])


def _score_steps(view: ResultView) -> Section:
    steps = score_charts.build_score_steps(view.card.score, view.say) if view.card.score else []
    return Section(view.say("page.score_steps"), [PerOutput(page=[Bars(steps)])], "steps-to-score")


def _tests(view: ResultView) -> Section:
    say, tests = view.say, view.tests
    rows: list[list[Cell]] = [
        [f"{test.id} {test.name}", test.duration, test.tokens, Styled(test.status_text, test.tone), test.reason]
        for test in tests
    ]
    headers = [*(say(f"column.{name}") for name in ("test", "time", "output", "result")), ""]
    turns = Timing(view.result).shown_turns
    waterfall = charts.build_waterfall(turns, say) if turns else None
    timelines = [Graphic("speed.html", "tests", (tests, waterfall, turns.get(CONTROL)))] if tests else []
    return Section(say("page.tests"), [PerOutput(timelines, [Table(headers, rows, words=(0, 3, 4))])], "tests")


def build_report(view: ResultView) -> Report:
    say, invalid_lines = view.say, view.invalid_lines
    return Report(
        _header(view),
        [
            view.advisor.section(),
            Section(say("page.metrics"), [Figures(view.scored_metrics)], "scored"),
            Section(say("page.more_metrics"), [Figures(view.other_metrics)]),
            _changes(view),
            view.breakdown.section(),
            *([view.prompt.section()] if view.prompt else []),
            _score_steps(view),
            _tests(view),
            Section(say("page.setup"), [PerOutput(page=[Facts(view.setup)])]),
        ],
        result_json.as_json(view),
        alert=Section(invalid_lines[0], [Bullets(invalid_lines[1:], "bad")], "invalid") if invalid_lines else None,
        notes=[*view.notes, *view.comparison_warnings],
        files=view.files,
        card=partial(chat_summary.build_card, view.card),
    )
