"""Types for what makes a set-up slow or costly, and for the common causes that were ruled out."""

from dataclasses import dataclass, field

from ...openclaw.config.setting import Setting


@dataclass(frozen=True)
class TextRef:
    """A key of the text catalogue and its values. A value's name ends in its unit: _ms, _tokens, _share or _usd."""

    key: str
    values: dict[str, object] = field(default_factory=dict)


def text_ref(key: str, /, **values: object) -> TextRef:
    return TextRef(key, values)


@dataclass(frozen=True)
class Finding:
    id: str
    evidence: list[TextRef]
    advice: list[TextRef]
    # The time that it takes in a round of six tests, or the tokens that it takes.
    seconds: float | None = None
    tokens: int | None = None
    seconds_per: str = ""  # `once` or `chat_turn`, if the seconds are not per round.
    # Whether to list it first, because it casts doubt on the other figures.
    is_urgent: bool = False
    settings: list[Setting] = field(default_factory=list)
    subject: str = ""  # The tool that it is about, where there may be several such findings.
    monthly_usd: float | None = None  # What its fix would save. Only real use shows that.


@dataclass(frozen=True)
class Diagnosis:
    findings: list[Finding]
    ruled_out: list[TextRef]


def build_diagnosis(items: list[Finding | TextRef]) -> Diagnosis:
    """Sort the findings: first those that spoil the measurement, then by the seconds and the tokens that they cost."""
    findings = [item for item in items if isinstance(item, Finding)]
    findings.sort(key=lambda finding: (not finding.is_urgent, -(finding.seconds or 0), -(finding.tokens or 0)))
    return Diagnosis(findings, [item for item in items if isinstance(item, TextRef)])
