"""A prediction in words and as JSON. Each line says that it is one."""

from ...core.json_access import Json
from ...render import units
from ...render.text import Translator
from ..prediction import Prediction


def _round(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits) + 0.0


def as_json(prediction: Prediction | None) -> Json | None:
    if prediction is None:
        return None
    scores = prediction.scores
    return {
        "source": "predicted",
        "seconds_per_turn": _round(prediction.seconds_per_turn, 3),
        "has_reading_time": prediction.has_reading_time,
        "usd_per_month": _round(prediction.usd_per_month, 4),
        "usd_per_1000_replies": _round(prediction.usd_per_1000_replies, 4),
        "score": scores and {"before": scores[0], "after": scores[1]},
        "from_run": prediction.run_at and prediction.run_at.isoformat(timespec="seconds"),
        "from_turns": prediction.history_turns,
    }


def _describe_change(key: str, change: float, amount: str, zero: str, say: Translator) -> str:
    return say(f"predicted.{key}_{'same' if amount == zero else 'more' if change > 0 else 'less'}", amount=amount)


def _describe_seconds(prediction: Prediction, say: Translator) -> str:
    seconds = prediction.seconds_per_turn
    if not prediction.has_reading_time and not round(seconds or 0, 2):
        return say("predicted.no_time")
    if seconds is None:
        return ""
    line = _describe_change("time", seconds, units.duration(abs(round(seconds, 2)) * 1000), units.duration(0), say)
    return say.sentences([line, "" if prediction.has_reading_time else say("predicted.no_reading")])


def _describe_money(prediction: Prediction, say: Translator) -> str:
    for key, usd in (("month", prediction.usd_per_month), ("replies", prediction.usd_per_1000_replies)):
        if usd is not None:
            return _describe_change(key, usd, units.dollars(abs(round(usd, 2))), units.dollars(0), say)
    return say("predicted.no_price")


def describe(prediction: Prediction, say: Translator, *, with_score: bool = True) -> list[str]:
    lines = [_describe_seconds(prediction, say), _describe_money(prediction, say)]
    if with_score and (scores := prediction.scores):
        before, after = map(units.points, scores)
        lines.append(say("predicted.score", before=before, after=after, percent=units.change(scores[1] / scores[0])))
    return list(filter(None, lines))


def describe_basis(prediction: Prediction, say: Translator) -> str:
    run_at, turns = prediction.run_at, prediction.history_turns
    run = say("predicted.from_run", date=f"{run_at.astimezone():%Y-%m-%d}") if run_at else say("predicted.no_run")
    history = say("predicted.from_history", turns=units.whole(turns)) if turns else say("predicted.no_history")
    return say.sentences([run, history])
