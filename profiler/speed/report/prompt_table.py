"""The context bill as ranked rows."""

from dataclasses import dataclass
from functools import cached_property

from ...core.json_access import Json
from ...render import units
from ...render.text import Translator, plain
from ..results.prompt_breakdown import KINDS, Kind, PromptBreakdown, PromptPart

_FIXED: tuple[Kind, ...] = ("builtin", "other")


@dataclass(frozen=True)
class PromptRow:
    kind: Kind
    label: str
    detail: str
    fraction: float
    tokens: str
    share: str
    cost: str
    gain: str


@dataclass
class PromptTable:
    bill: PromptBreakdown
    say: Translator
    usd_per_million: float | None
    score: float | None

    def _usd(self, tokens: int) -> float | None:
        return tokens * self.usd_per_million / 1e6 if self.usd_per_million else None

    def _gain(self, kind: Kind, tokens: int) -> float | None:
        """As a share of the score, through the context ratio alone."""
        rest = self.bill.total_tokens - tokens
        return None if kind in _FIXED or rest <= 0 else tokens / rest

    def _row(self, kind: Kind, label: str, detail: str, tokens: int) -> PromptRow:
        usd, gain, share = self._usd(tokens), self._gain(kind, tokens), self.bill.share(tokens)
        gained = ""
        if gain is not None:
            gained = units.signed(gain * self.score) if self.score else units.signed(gain * 100, "%")
        cost = "" if usd is None else units.dollars(usd)
        return PromptRow(kind, label, detail, share, units.whole(tokens), units.percent(share), cost, gained)

    @cached_property
    def kinds(self) -> list[PromptRow]:
        present = sorted(
            (kind for kind in KINDS if self.bill.tokens(kind) or (kind == "mcp" and self.bill.of(kind))),
            key=lambda kind: -self.bill.tokens(kind),
        )
        return [
            self._row(
                kind,
                self.say(f"kinds.{kind}"),
                self.say("bill.fixed")
                if kind == "builtin"
                else ""
                if kind == "other"
                else f"× {len(self.bill.of(kind))}",
                self.bill.tokens(kind),
            )
            for kind in present
        ]

    @cached_property
    def parts(self) -> list[PromptRow]:
        """Those that the user can trim, the largest first."""
        parts = sorted((part for part in self.bill.parts if part.kind not in _FIXED), key=lambda part: -part.tokens)
        return [self._row(part.kind, plain(part.name, 60), self._detail(part), part.tokens) for part in parts[:1000]]

    def _detail(self, part: PromptPart) -> str:
        cut = part.kind == "file" and any(cut.name == part.name for cut in self.bill.truncated)
        return self.say("kind.cut_file" if cut else f"kind.{part.kind}")

    @property
    def headers(self) -> list[str]:
        return [self.say(f"column.{name}") for name in ("tokens", "share", "cost", "points" if self.score else "gain")]

    @property
    def summary(self) -> str:
        bill, say = self.bill, self.say
        values = {"total": units.whole(bill.total_tokens), "own": units.whole(bill.own_count)}
        basis = "measured" if bill.total_source == "measured" else "estimated"
        lines = [say(f"bill.{basis}", **values), say("bill.method", counter=bill.counter)]
        lines += [] if bill.itemised else [say("bill.rough")]
        lines += [say("bill.cost")] if self.usd_per_million else []
        return say.sentences(lines)

    @property
    def cuts(self) -> list[str]:
        return [
            self.say("evidence.cut", name=cut.name, kept=f"{cut.kept_chars:,}", whole=f"{cut.chars:,}")
            for cut in self.bill.truncated[:50]
        ]

    def as_json(self) -> Json:
        def entry(part: PromptPart) -> Json:
            usd, gain = self._usd(part.tokens), self._gain(part.kind, part.tokens)
            points = round(gain * self.score, 1) if gain is not None and self.score else None
            return part.model_dump() | {"usd_per_turn": usd and round(usd, 8), "points_without": points}

        ranked = sorted(self.bill.parts, key=lambda part: -part.tokens)
        return self.bill.model_dump() | {"parts": [entry(part) for part in ranked]}
