"""What `history --check` prints: a line for each alert, and nothing else."""

from dataclasses import asdict

from ...render import units
from ...render.report import Prose, Report, Section
from ...render.text import Translator
from ..check import Alert, CheckResult


def _describe(alert: Alert, say: Translator) -> str:
    unit = alert.metric.partition("_")[0]

    def show(value: float) -> str:
        if unit == "tokens":
            return say("weight.tokens", tokens=units.whole(value))
        return units.dollars(value) if unit == "usd" else units.duration(value)

    span = say("check.last_day") if alert.days <= 1 else say("check.last_days", days=round(alert.days))
    if alert.limit is not None:
        kind = "turn" if unit == "turn" else "month" if alert.metric.endswith("_per_month") else "spent"
        return say(f"check.budget_{kind}", span=span, value=show(alert.value), limit=show(alert.limit))
    key = "check.rise_turn" if unit == "turn" else "check.rise_spent"
    return say(key, span=span, value=show(alert.value), usual=show(alert.usual or 0))


def build_report(result: CheckResult, say: Translator) -> Report:
    lines = [_describe(alert, say) for alert in result.alerts]
    alerts = [
        {"kind": "rise" if alert.limit is None else "budget", **asdict(alert), "text": line}
        for alert, line in zip(result.alerts, lines, strict=True)
    ]
    sections = [Section("", [Prose([*lines, say("check.next")])])] if lines else []
    return Report(None, sections, {"passed": not lines, "alerts": alerts, "compared": result.compared})
