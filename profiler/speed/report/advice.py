"""Put findings into words."""

import json
import shlex
from dataclasses import dataclass

from ...core.json_access import Json
from ...openclaw.config.edits import format_key
from ...openclaw.config.setting import Setting
from ...render import units
from ...render.report import Bullets, Heading, Item, Items, Section
from ...render.text import Translator, plain
from ..findings.finding import Diagnosis, Finding, TextRef

_FORMATS = {"ms": units.duration, "tokens": units.whole, "share": units.percent, "usd": units.dollars}


def translate_ref(group: str, line: TextRef, say: Translator) -> str:
    def format_value(name: str, value: object) -> object:
        if name == "level":
            return say.of("thinking", value)
        formatter = _FORMATS.get(name.rpartition("_")[2])
        return formatter(value) if formatter and isinstance(value, int | float) else value

    return say(f"{group}.{line.key}", **{name: format_value(name, value) for name, value in line.values.items()})


def format_command(setting: Setting) -> str:
    value = setting.value if isinstance(setting.value, str) else json.dumps(setting.value, separators=(",", ":"))
    return plain(shlex.join(["openclaw", "config", "set", format_key(setting.path), value]))


@dataclass(frozen=True)
class Advice:
    finding: Finding
    title: str
    weight: str
    evidence: str
    remedy: str
    commands: list[str]
    text: str

    def as_json(self) -> Json:
        finding = self.finding
        return {
            "id": finding.id,
            "text": self.text,
            "title": self.title,
            "seconds": finding.seconds and round(finding.seconds, 2),
            "tokens": finding.tokens,
            "commands": self.commands,
        }


class Advisor:
    def __init__(self, diagnosis: Diagnosis, say: Translator, period: str = "round") -> None:
        """`period` is the span that a finding's seconds cover: a `round`, a `mean_round`, or `all` of a history."""
        self._say, self._period = say, period
        self.findings = [self._build_advice(finding) for finding in diagnosis.findings]
        self.cleared = [translate_ref("cleared", line, say) for line in diagnosis.ruled_out]
        self._cleared_ids = [line.key for line in diagnosis.ruled_out]

    def _build_advice(self, finding: Finding) -> Advice:
        say, weight = self._say, ""
        if finding.seconds:
            period = finding.seconds_per or self._period
            weight = say(f"weight.{period}", time=units.duration(finding.seconds * 1000))
        elif finding.tokens:
            weight = say("weight.tokens", tokens=units.whole(finding.tokens))
        if finding.monthly_usd:
            saving = say("weight.monthly", usd=units.dollars(finding.monthly_usd))
            weight = f"{weight} · {saving}" if finding.seconds else saving
        title = say(f"finding.{finding.id}")
        evidence = say.sentences(translate_ref("evidence", line, say) for line in finding.evidence)
        remedy = say.sentences(translate_ref("advice", line, say) for line in finding.advice)
        commands = [format_command(setting) for setting in finding.settings]
        text = say.sentences([title + say("text.stop"), evidence, remedy]) + "".join(f" `{c}`" for c in commands)
        return Advice(finding, title, weight, evidence, remedy, commands, text)

    def section(self) -> Section:
        items = [Item(one.title, [one.evidence, one.remedy], one.commands, weight=one.weight) for one in self.findings]
        cleared = Bullets(self.cleared, "muted")
        if not items:
            return Section(self._say("findings.none"), [cleared], "findings")
        blocks = (Items(items, numbered=True), Heading(self._say("page.cleared")), cleared)
        return Section(self._say("page.findings"), blocks, "findings")

    def as_json(self) -> Json:
        return {
            "findings": [advice.as_json() for advice in self.findings],
            "cleared": [{"id": key, "text": text} for key, text in zip(self._cleared_ids, self.cleared, strict=True)],
        }
