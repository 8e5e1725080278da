"""Two set-ups on the mock side by side: what was measured, what is predicted, and what a mock cannot show."""

from collections.abc import Callable, Iterable

from ...core.json_access import Json
from ...render import units
from ...render.report import Bullets, Cell, Change, Prose, Section, Styled, Table
from ...render.text import Translator, join_first
from ..mock.comparison import CONFIDENCE, Comparison, Measure, get_prep_ms, get_tool_ms, get_total_ms
from ..mock.gateway import TIMED_KINDS, TurnKind
from ..mock.snapshot import Snapshot
from ..prediction import Prediction
from ..stopping_rule import StoppingRule
from ..trial import Trial
from . import prediction_view, trial_view

_MOST_NAMED = 12
# Two copies of one set-up differ by a few tokens, in the names of their sessions.
_NOISE_TOKENS = 10
# Each figure that is counted, with the measure that judges it.
_COUNTS: dict[str, tuple[Callable[[Snapshot], float], str | None]] = {
    "prompt_tokens": (lambda side: side.shapes["new_chat"].tokens, "prompt"),
    "subagent_prompt_tokens": (lambda side: side.shapes["subagent"].tokens, "subagent_prompt"),
    "cacheable_tokens": (lambda side: side.shapes["reply"].cacheable_tokens, None),
    "uncached_tokens": (lambda side: side.shapes["reply"].uncached_tokens, "cache"),
    "side_calls": (lambda side: side.side_calls, "side_calls"),
    "memory_mb": (lambda side: side.memory_mb, None),
}


def describe_unmeasured(sides: Iterable[Snapshot], say: Translator) -> list[str]:
    reasons: dict[str, set[str]] = {}
    for side in sides:
        for (_, name), reason in side.survey.unmeasured.items():
            reasons.setdefault(reason, set()).add(name)
    return [say(f"copy.unmeasured_{why}", names=", ".join(sorted(names))) for why, names in sorted(reasons.items())]


class ComparisonView:
    def __init__(self, comparison: Comparison, prediction: Prediction | None, say: Translator) -> None:
        self._comparison, self._prediction, self._say = comparison, prediction, say
        self._sides = [comparison.a, comparison.b] if comparison.a and comparison.b else []
        self._verdicts = comparison.judge_measures()

    def _measure_time(self, kind: TurnKind, measure: Measure) -> Json:
        before, after = self._comparison.compute_means(kind, measure)
        paired = self._comparison.estimate(kind, measure)
        return {
            "before": round(before),
            "after": round(after),
            "change": paired and round(paired.value),
            "interval": paired and [round(paired.low), round(paired.high)],
            "verdict": self._comparison.judge_time(kind, measure),
        }

    def _measure_count(self, name: str) -> Json:
        read, judged_by = _COUNTS[name]
        before, after = (round(read(side)) for side in self._sides)
        return {
            "before": before,
            "after": after,
            "change": after - before,
            "verdict": self._verdicts.get(judged_by or ""),
        }

    @property
    def _tools(self) -> dict[str, list[str]]:
        before, after = (side.survey.tools for side in self._sides)
        return {"gained": sorted(after - before), "lost": sorted(before - after)}

    @property
    def _changed_parts(self) -> list[Json]:
        """List the parts of the prompt whose size differs, the largest difference first."""
        before, after = ({(p.kind, p.name): p.tokens for p in side.survey.breakdown.parts} for side in self._sides)
        changes = {owner: after.get(owner, 0) - before.get(owner, 0) for owner in before | after}
        ranked = sorted(changes.items(), key=lambda item: -abs(item[1]))
        return [{"kind": kind, "name": name, "change": by} for (kind, name), by in ranked if abs(by) > _NOISE_TOKENS]

    @property
    def _may_change_behaviour(self) -> bool:
        return bool(self._changed_parts or any(self._tools.values()) or self._sides[0].params != self._sides[1].params)

    def as_json(self) -> Json:
        """The keys of a run on the real model are there too, and hold nothing, since no score was measured."""
        unscored = trial_view.as_json(Trial(StoppingRule(1))) | dict.fromkeys(("simulated", "partial", "comparison"))
        return unscored | {
            "on_mock": True,
            "rounds": self._comparison.pair_count,
            "confidence": CONFIDENCE,
            "tokens": 0,
            "tokens_source": "measured",
            "expected_tokens": [0, 0],
            "measured": self._measure_all() if self._sides else None,
            "prediction": prediction_view.as_json(self._prediction),
        }

    def _measure_all(self) -> Json:
        turns = {
            kind: {
                "pairs": len(self._comparison.pairs[kind]),
                "prep_ms": self._measure_time(kind, get_prep_ms),
                "total_ms": self._measure_time(kind, get_total_ms),
            }
            for kind in TIMED_KINDS
        }
        return {
            "prep_ms": turns["reply"]["prep_ms"],
            "tool_call_ms": self._measure_time("subagent", get_tool_ms),
            "turns": turns,
            **{name: self._measure_count(name) for name in _COUNTS},
            "tools": self._tools,
            "parts": self._changed_parts,
            "may_change_behaviour": self._may_change_behaviour,
        }

    def _label(self, verdict: str | None) -> Cell:
        return Change("", "", verdict, self._say(f"verdict.{verdict}"), "").label if verdict else ""

    def _build_time_row(self, kind: TurnKind, measure: Measure) -> list[Cell]:
        say, found, is_total = self._say, self._measure_time(kind, measure), measure is get_total_ms
        low, high = (units.signed(end, digits=0) for end in found["interval"])
        return [
            say(f"turn_kind.{kind}") if is_total else Styled(f"·\N{NO-BREAK SPACE}{say('measure.prep')}", "muted"),
            *(units.duration(found[side]) for side in ("before", "after")),
            units.signed(found["change"], " ms", 0),
            self._label(found["verdict"] if is_total else None),
            Styled(say("change.interval", low=low, high=high), "muted"),
        ]

    def _build_table(self) -> Table:
        say = self._say
        rows = [self._build_time_row(kind, measure) for kind in TIMED_KINDS for measure in (get_total_ms, get_prep_ms)]
        for name in _COUNTS:
            if (found := self._measure_count(name))["before"] or found["after"]:
                values = [
                    units.whole(found["before"]),
                    units.whole(found["after"]),
                    units.signed(found["change"], "", 0),
                ]
                rows.append([say(f"measure.{name}"), *values, self._label(found["verdict"]), ""])
        interval = say("measure.interval", confidence=units.percent(CONFIDENCE))
        return Table(["", "A", "B", say("column.change"), "", interval], rows, words=(0, 4, 5))

    def _describe_time(self, kind: TurnKind, measure: Measure = get_total_ms) -> str:
        change, what = self._measure_time(kind, measure)["change"], "tool" if measure is get_tool_ms else kind
        key = "measured.slower" if change > 0 else "measured.faster"
        return self._say(key, turn=self._say(f"turn_kind.{what}"), time=units.duration(abs(change)))

    @property
    def lines(self) -> list[str]:
        """Say what decided the verdict, and what is predicted from it."""
        if not self._sides:
            return []
        decided = {name for name, verdict in self._verdicts.items() if verdict in ("better", "worse")}
        lines = [self._describe_time(kind) for kind in TIMED_KINDS if kind in decided]
        if self._comparison.judge_time("subagent", get_tool_ms) in ("better", "worse"):
            lines.append(self._describe_time("subagent", get_tool_ms))
        for name, (_, judged_by) in _COUNTS.items():
            if judged_by in decided:
                before, after = (units.whole(self._measure_count(name)[side]) for side in ("before", "after"))
                lines.append(self._say("measured.count", what=self._say(f"measure.{name}"), before=before, after=after))
        return lines + (prediction_view.describe(self._prediction, self._say) if self._prediction else [])

    def _describe_behaviour(self, how_to_confirm: str) -> list[str]:
        say = self._say
        if not self._may_change_behaviour:
            return [say("behaviour.same_request")]
        lines = [
            say(f"behaviour.{way}", names=join_first(names, _MOST_NAMED)) for way, names in self._tools.items() if names
        ]
        if parts := self._changed_parts:
            named = [f"{p['name'] or say('kinds.' + p['kind'])} {units.signed(p['change'], digits=0)}" for p in parts]
            lines.append(say("behaviour.parts", parts=join_first(named, 5)))
        return [say.sentences([say("behaviour.may_change"), how_to_confirm]), *lines]

    def build_sections(self, how_to_confirm: str) -> list[Section]:
        if not self._sides:
            return []
        say = self._say
        method = [say("measure.method", pairs=self._comparison.pair_count)]
        method += [prediction_view.describe_basis(self._prediction, say)] if self._prediction else []
        return [
            Section(say("measure.title"), [self._build_table(), Prose(method, "muted")], "compared"),
            Section(say("behaviour.title"), [Bullets(self._describe_behaviour(how_to_confirm))]),
        ]

    @property
    def notes(self) -> list[str]:
        return describe_unmeasured(self._sides, self._say)
