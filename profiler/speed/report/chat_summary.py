"""A scorecard for a chat: the verdict in a few plain lines, and the card that goes with it."""

from ...core.redaction import make_model_name_public
from ...render import units
from ...render.report import Card, Figure, Styled
from ...render.text import Translator
from ..results.schema import GENERATION
from ..scoring.scorecard import Scorecard
from . import changes
from .advice import translate_ref
from .result_view import ResultView


def _describe_speed(view: ResultView) -> str:
    say, result, turn = view.say, view.result, view.breakdown.turns.get(GENERATION)
    if turn is None or not result.is_valid:
        return ""
    paragraph = units.duration(turn.end_ms)
    if result.ttft_ms is None:
        return say("chat.speed_whole", paragraph=paragraph)
    return say("chat.speed", first=units.duration(result.ttft_ms), paragraph=paragraph)


def _describe_comparison(view: ResultView, *, is_public: bool = False) -> Styled:
    card, say, change = view.card, view.say, view.score_change
    if not (card.comparison and card.baseline and change):
        return Styled(say("chat.first") if card.wanted_baseline and card.score and not card.baseline else "", "muted")
    name = card.baseline.path.stem
    key = "last_time" if card.baseline.is_last_run else "baseline" if is_public or name == "default" else "named"
    values = {"against": say(f"chat.against_{key}", name=name), "before": change.before, "after": view.score}
    if card.comparison.is_decided_by_tests:
        sentences = [say(f"chat.{change.verdict}_by_tests", **values)]
    else:
        sentences = [say(f"chat.{change.verdict}", **values, percent=change.percent)]
        is_sure = change.verdict not in ("better", "worse") or card.comparison.score.is_significant
        sentences += [] if is_sure else [say("chat.unconfirmed")]
    return Styled(say.sentences([*sentences, view.simulated_side]), change.label.tone)


def _name_largest_phase(view: ResultView) -> str:
    bar = max(view.breakdown.bars, key=lambda bar: bar.width, default=None)
    return view.say("chat.no_fault", part=view.say(f"chat.phase_{bar.kind}"), share=bar.detail) if bar else ""


def _list_cause_and_step(view: ResultView) -> list[str]:
    """Give what moved the score if it moved, the first finding, and that finding's first piece of advice."""
    say, comparison = view.say, view.card.comparison
    is_moved = comparison and comparison.is_cause_of_verdict and not comparison.is_decided_by_tests
    cause = comparison.cause if comparison and is_moved else None
    lines = [say("chat.cause", cause=changes.describe_movement(cause, say) + say("text.stop"))] if cause else []
    if not view.advisor.findings:
        has_baseline = view.card.saved_baseline or (view.card.baseline and not view.card.baseline.is_last_run)
        step = "deep" if comparison and comparison.is_regression else "nothing" if has_baseline else "save"
        causes = lines or [_name_largest_phase(view)]
        return [*causes, say("chat.next", step=say(f"chat.step_{step}"))] if view.result.is_valid else []
    first = view.advisor.findings[0]
    evidence = [translate_ref("evidence", line, say) for line in first.finding.evidence[:1] if line.key != "failures"]
    step = say.sentences(translate_ref("advice", line, say) for line in first.finding.advice[:1])
    command = "".join(f" `{command}`" for command in first.commands[:2])
    fault = say.sentences([say("chat.problem", title=first.title), *evidence])
    return [*lines, fault, say("chat.next", step=step) + command]


def _list_unpassed(view: ResultView) -> list[str]:
    names = [f"{test.name} ({test.status_text})" for test in view.tests if test.status != "ok"]
    return [view.say("chat.unpassed", tests=", ".join(names))] if names else []


def lines(view: ResultView) -> list[str]:
    say, card, comparison, change = view.say, view.card, _describe_comparison(view), view.score_change
    text = [*view.invalid_lines[:1], " ".join([view.headline, *(f"[{badge}]" for badge in view.badges)])]
    text += [_describe_speed(view), f"{change.light} {comparison.text}" if change else comparison.text]
    text += [*_list_unpassed(view), *view.budget_lines, *_list_cause_and_step(view)]
    text += [say("chat.saved", name=card.saved_baseline.stem)] if card.saved_baseline else []
    return [line for line in (*text, say("chat.report")) if line]


def build_card(scorecard: Scorecard, say: Translator) -> Card:
    """A finding's evidence names the user's files and servers, so the card has only its title."""
    view = ResultView(scorecard, say)
    result, score, findings = view.result, scorecard.score, view.advisor.findings
    cause = say("chat.problem", title=findings[0].title) if findings else _name_largest_phase(view)
    shown = {say(f"metric.{key}") for key in ("gen_tok_s", "ttft_ms", "recovery_rate", "initial_ctx_tokens")}
    figures: list[Figure] = [one for one in (*view.scored_metrics, *view.other_metrics) if one.label in shown]
    is_named = result.model.name is not None
    return Card(
        say("page.title"),
        view.score,
        grade=score.grade or "" if score else "",
        badges=view.badges,
        subject=[make_model_name_public(view.subject[0]), *view.subject[1:]] if is_named else view.subject,
        lines=[
            *(Styled(line, "bad") for line in view.invalid_lines[:1]),
            *([_describe_comparison(view, is_public=True)] if scorecard.comparison else []),
            Styled(cause),
        ],
        figures=figures,
        bars_title=view.breakdown.title,
        bars=view.breakdown.bars,
    )
