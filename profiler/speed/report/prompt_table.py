"""Show what fills the fixed prompt, the largest parts first."""

from dataclasses import dataclass
from functools import cached_property

from ...core.json_access import Json
from ...render import units
from ...render.report import Block, Cell, Details, Heading, Meter, PerOutput, Prose, Section, Styled, Table
from ...render.text import Translator, plain
from ..results.prompt_breakdown import PART_KINDS, PartKind, PromptBreakdown, PromptPart

_FIXED: tuple[PartKind, ...] = ("builtin", "other")
_PARTS_ON_PAGE, _PARTS_IN_TEXT, _MOST_PARTS = 8, 12, 1000


@dataclass
class PromptTable:
    breakdown: PromptBreakdown
    say: Translator
    usd_per_million: float | None
    score: float | None
    method: str = ""  # How the parts were counted, where that was not from OpenClaw's report.

    def _usd(self, tokens: int) -> float | None:
        return tokens * self.usd_per_million / 1e6 if self.usd_per_million else None

    def _gain(self, kind: PartKind, tokens: int) -> float | None:
        """Return the share by which the score would rise without these tokens, through the context ratio alone."""
        rest = self.breakdown.total_tokens - tokens
        return None if kind in _FIXED or rest <= 0 else tokens / rest

    @cached_property
    def _largest_kind_tokens(self) -> int:
        return max(map(self.breakdown.sum_tokens, PART_KINDS)) or 1

    def _row(self, kind: PartKind, label: str, detail: str, tokens: int) -> list[Cell]:
        usd, gain = self._usd(tokens), self._gain(kind, tokens)
        gained = ""
        if gain is not None:
            gained = units.signed(gain * self.score) if self.score else units.signed(gain * 100, "%")
        return [
            Styled(label, detail=detail),
            Meter(tokens / self._largest_kind_tokens, f"{kind}-part"),
            units.whole(tokens),
            units.percent(self.breakdown.compute_share(tokens)),
            "" if usd is None else units.dollars(usd),
            gained,
        ]

    def _table(self, title: str, rows: list[list[Cell]]) -> Table:
        names = ("tokens", "share", "cost", "points" if self.score else "gain")
        return Table([title, "", *(self.say(f"column.{name}") for name in names)], rows, words=(0, 1))

    def _kind_detail(self, kind: PartKind) -> str:
        if kind in _FIXED:
            return self.say("breakdown.fixed") if kind == "builtin" else ""
        return f"× {len(self.breakdown.get_parts(kind))}"

    def _kinds_table(self) -> Table:
        breakdown = self.breakdown
        present = [
            kind for kind in PART_KINDS if breakdown.sum_tokens(kind) or (kind == "mcp" and breakdown.get_parts(kind))
        ]
        rows = [
            self._row(kind, self.say(f"kinds.{kind}"), self._kind_detail(kind), breakdown.sum_tokens(kind))
            for kind in sorted(present, key=breakdown.sum_tokens, reverse=True)
        ]
        return self._table(self.say("breakdown.by_kind"), rows)

    def _part_detail(self, part: PromptPart) -> str:
        truncated = part.kind == "file" and any(file.name == part.name for file in self.breakdown.truncated)
        return self.say("kind.cut_file" if truncated else f"kind.{part.kind}")

    def _part_rows(self) -> list[list[Cell]]:
        """List the parts that the user can trim, the largest first."""
        parts = [part for part in self.breakdown.parts if part.kind not in _FIXED]
        parts.sort(key=lambda part: -part.tokens)
        return [self._row(p.kind, plain(p.name, 60), self._part_detail(p), p.tokens) for p in parts[:_MOST_PARTS]]

    def _method(self) -> str:
        breakdown, say = self.breakdown, self.say
        values = {"total": units.whole(breakdown.total_tokens), "own": units.whole(breakdown.own_count)}
        basis = "measured" if breakdown.total_source == "measured" else "estimated"
        method = say("breakdown.method", counter=say.of("counter", breakdown.counter))
        lines = [say(f"breakdown.{basis}", **values), method]
        lines += [] if breakdown.itemised else [say("breakdown.rough")]
        lines = [self.method] if self.method else lines
        lines += [say("breakdown.cost")] if self.usd_per_million else []
        return say.sentences(lines)

    def section(self, *, parts_in_text: bool = False) -> Section:
        """Build the section. A page lists every part; text gives their kinds, and the largest if `parts_in_text`."""
        say, kinds, parts, method = self.say, self._kinds_table(), self._part_rows(), Prose([self._method()], "muted")
        rest = parts[_PARTS_ON_PAGE:]
        truncated = [
            say("evidence.cut", name=file.name, kept=f"{file.kept_chars:,}", whole=f"{file.chars:,}")
            for file in self.breakdown.truncated[:50]
        ]
        page: list[Block] = [
            method,
            kinds,
            self._table(say("breakdown.largest"), parts[:_PARTS_ON_PAGE]),
            Details(say("breakdown.rest", count=len(rest)), [self._table("", rest)]),
            Prose(truncated, "bad"),
        ]
        text: list[Block] = [kinds, Prose([say("breakdown.see_report")], "muted")]
        if parts_in_text:
            text = [method, kinds, Heading(say("breakdown.largest")), self._table("", parts[:_PARTS_IN_TEXT])]
            if len(parts) > _PARTS_IN_TEXT:
                text.append(Prose([say("breakdown.more", count=len(parts) - _PARTS_IN_TEXT)], "muted"))
        return Section(say("page.breakdown"), [PerOutput(page, text)], "prompt")

    def as_json(self) -> Json:
        def entry(part: PromptPart) -> Json:
            usd, gain = self._usd(part.tokens), self._gain(part.kind, part.tokens)
            points = round(gain * self.score, 1) if gain is not None and self.score else None
            return part.model_dump() | {"usd_per_turn": usd and round(usd, 8), "points_without": points}

        ranked = sorted(self.breakdown.parts, key=lambda part: -part.tokens)
        return self.breakdown.model_dump() | {"parts": [entry(part) for part in ranked]}
