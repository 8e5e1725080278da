"""The result of `doctor --deep`."""

from functools import cached_property
from pathlib import Path
from statistics import median

from ...core.json_access import Json
from ...openclaw.events.messages import OWN_RUNTIME
from ...render import units
from ...render.report import Bullets, Cell, Prose, Section, Styled, Table
from ...render.text import Translator, plain
from ...speed.report.prompt_table import PromptTable
from ..deep_look import MIN_LISTED_MS, DeepLook, PrepShare
from ..mock.gateway import TIMED_KINDS, TurnKind
from ..mock.prompt_text import Owner
from ..mock.snapshot import Snapshot, agrees_with_report
from . import prediction_view
from .comparison_view import describe_unmeasured
from .experiment_view import ExperimentView

# Below these, an owner is listed and not pointed out.
_NOTABLE_MS, _NOTABLE_TOKENS = 100, 300


class DeepView(ExperimentView):
    kind = "deep"

    def __init__(self, work: DeepLook, say: Translator, folder: Path | None = None) -> None:
        super().__init__(work, say, folder)
        self._look, self._whole = work, work.outcome.a
        self._shares = work.list_prep_shares(self._whole) if self._whole else []
        self._unmeasured = work.find_unmeasured(self._whole) if self._whole else {}
        waits = work.list_later_waits() if self._whole else {}
        self._later_ms = {hook: ms for hook, ms in waits.items() if ms >= _NOTABLE_MS}
        self._break = work.find_cache_break(self._whole) if self._whole else None

    @property
    def verdict(self) -> None:
        return None

    @property
    def has_result(self) -> bool:
        return self._whole is not None

    @property
    def sides(self) -> list[str]:
        return [self._describe_setup("side.only", self._look.source)]

    def _name(self, owner: Owner) -> str:
        return self.say(f"owner.{owner[0]}", name=owner[1])

    @property
    def headline(self) -> str:
        if self._break:
            return self.say("deep.breaks", owner=self._name(self._break.owner))
        if self._shares and self._shares[0].ms >= _NOTABLE_MS:
            slowest = self._shares[0]
            return self.say("deep.slow", owner=self._name(slowest.owner), time=units.duration(slowest.ms))
        if self._later_ms:
            (plugin, _), ms = max(self._later_ms.items(), key=lambda item: item[1])
            return self.say("deep.slow", owner=self._name(("plugin", plugin)), time=units.duration(ms))
        is_all_seen = self._whole and not (self._unmeasured or self._look.unowned)
        return self.say("deep.healthy" if is_all_seen else "deep.partly")

    def _describe_share(self, share: PrepShare) -> str:
        key = "deep.waits_first" if share.ms_by_kind["reply"] < share.ms / 4 else "deep.waits"
        return self.say(key, owner=self._name(share.owner), time=units.duration(share.ms))

    @property
    def result_lines(self) -> list[str]:
        if not self._whole:
            return []
        lines = [self._describe_share(share) for share in self._shares if share.ms >= _NOTABLE_MS]
        for (plugin, hook), ms in self._later_ms.items():
            lines.append(self.say("deep.waits_later", name=plugin, hook=hook, time=units.duration(ms)))
        if unowned_ms := max(self._look.unowned.ms_by_kind.values(), default=0):
            lines.append(self.say("deep.waits_unowned", time=units.duration(unowned_ms)))
        parts = sorted(self._look.build_breakdown(self._whole).parts, key=lambda part: -part.tokens)
        added = [p for p in parts if p.kind in ("plugin", "mcp", "hook") and p.tokens >= _NOTABLE_TOKENS]
        lines += [
            self.say("deep.adds", owner=self._name((p.kind, p.name)), tokens=units.whole(p.tokens)) for p in added
        ]
        return [*lines, self.say("deep.prompt", tokens=units.whole(self._whole.survey.breakdown.total_tokens))]

    def _build_cache_section(self, whole: Snapshot) -> Section:
        say, found, shape, saving = self.say, self._break, whole.shapes["reply"], self._look.cache_saving
        sizes = {"cacheable": units.whole(shape.cacheable_tokens), "fresh": units.whole(shape.uncached_tokens)}
        if found is None:
            changing = say("deep.changing", names=", ".join(names)) if (names := whole.changing_plugins) else ""
            return Section(say("deep.cache"), [Prose([say("deep.cache_holds", **sizes), changing])])
        lines = [say("deep.cache_breaks", owner=self._name(found.owner), token=units.whole(found.token), **sizes)]
        lines += [say("deep.cache_others", names=", ".join(map(self._name, found.others)))] if found.others else []
        if found.tool:
            lines.append(say("deep.cache_tool", tool=found.tool))
        elif found.owner[0] in ("plugin", "hook"):
            lines.append(say("deep.cache_fix"))
        blocks = [Prose(lines)]
        if saving:
            without = say.sentences(
                [say("deep.cache_saving"), *prediction_view.describe(saving, say, with_score=False)]
            )
            blocks += [Prose([without], "strong"), Prose([prediction_view.describe_basis(saving, say)], "muted")]
        return Section(say("deep.cache"), blocks)

    @cached_property
    def _prep_ms(self) -> dict[str, dict[TurnKind, float]]:
        """The whole preparation of each kind of turn, and that of a copy without the extensions."""
        pairs = self._look.outcome.pairs
        return {
            name: {kind: median(pair[side].prep_ms for pair in pairs[kind]) for kind in TIMED_KINDS}
            for side, name in enumerate(("total", "without_extensions"))
        }

    def _build_prep_section(self) -> Section:
        say = self.say

        def build_row(label: Cell, ms_by_kind: dict[TurnKind, float], where: str = "") -> list[Cell]:
            return [label, *(units.duration(ms_by_kind.get(kind, 0)) for kind in TIMED_KINDS), Styled(where, "muted")]

        def label(owner: Owner) -> Cell:
            return Styled(plain(owner[1], 60), detail=say(f"kind.{owner[0]}"))

        rows = []
        for share in (share for share in self._shares if share.ms >= MIN_LISTED_MS):
            hook = max(share.by_hook, key=share.by_hook.__getitem__, default="")
            where = say("deep.start") if share.owner[0] == "mcp" else plain(hook, 40)
            rows.append(
                build_row(label(share.owner), share.ms_by_kind, where if share.is_traced else say("deep.halved"))
            )
            if share.untraced_ms:
                rows.append(build_row(label(share.owner), share.untraced_ms, say("deep.halved")))
        unknown: list[Cell] = [units.UNKNOWN] * len(TIMED_KINDS)
        rows += [[label(owner), *unknown, Styled(say("deep.unmeasured"), "fair")] for owner in self._unmeasured]
        rows += [build_row(say("deep.unowned"), ms)] if (ms := self._look.unowned.ms_by_kind) else []
        rows += [build_row(Styled(say(f"deep.{name}"), "strong"), ms) for name, ms in self._prep_ms.items()]
        table = Table(["", *(say(f"turn_kind.{kind}") for kind in TIMED_KINDS), ""], rows, words=(0, 4))
        remarks = []
        for key, is_traced in (("deep.quick", True), ("deep.no_delay_found", False)):
            names = [one.owner[1] for one in self._shares if one.ms < MIN_LISTED_MS and one.is_traced == is_traced]
            remarks += [say(key, ms=MIN_LISTED_MS, names=", ".join(names))] if names else []
        return Section(say("deep.prep"), [table, Prose([*remarks, say("deep.prep_method")], "muted")], "compared")

    def _build_prompt_table(self, whole: Snapshot) -> PromptTable:
        source, breakdown = self._look.source, self._look.build_breakdown(whole)
        price = (source.look_up_prices(source.models[0]) or {}).get("input")
        values = {"counter": self.say.of("counter", breakdown.counter), "own": units.whole(breakdown.own_count)}
        key = "deep.witness" if agrees_with_report(breakdown) else "deep.witness_differs"
        witness = self.say(key, **values) if whole.survey.route.runtime == OWN_RUNTIME else ""
        method = self.say.sentences([self.say("deep.prompt_method", **values), witness])
        return PromptTable(breakdown, self.say, price, None, method)

    def _list_blind_spots(self, whole: Snapshot) -> list[str]:
        say, lines = self.say, describe_unmeasured([whole], self.say)
        if undecided := [name for (_, name), why in self._unmeasured.items() if why == "undecided"]:
            lines.append(say("deep.undecided", names=", ".join(undecided)))
        for reason in sorted(set(whole.doubts.values())):
            names = (name for name, why in whole.doubts.items() if why == reason)
            lines.append(say(f"deep.doubt_{reason}", names=", ".join(names)))
        return lines + ([say("deep.side_calls", count=whole.side_calls)] if whole.side_calls else [])

    @property
    def sections(self) -> list[Section]:
        if not (whole := self._whole):
            return []
        return [
            self._build_cache_section(whole),
            self._build_prep_section(),
            Section(self.say("deep.unmeasured_title"), [Bullets(self._list_blind_spots(whole))]),
            self._build_prompt_table(whole).section(parts_in_text=True),
        ]

    def _describe_limit(self, limit: str) -> str:
        return self.say("deep.unsure") if limit == "max_seconds" else super()._describe_limit(limit)

    def _list_prep_json(self, whole: Snapshot) -> list[Json]:
        measured = [
            {
                "owner": share.owner[1],
                "kind": share.owner[0],
                "ms": round(share.ms),
                "source": "measured" if share.is_traced and share.owner[1] not in whole.doubts else "estimated",
                "ms_by_turn": {kind: round(ms) for kind, ms in share.ms_by_kind.items()},
                "hooks": {hook: round(ms) for hook, ms in share.by_hook.items()},
                "untraced_ms": round(max(share.untraced_ms.values(), default=0)),
            }
            for share in self._shares
        ]
        unknown = dict.fromkeys(("ms", "source", "ms_by_turn", "hooks", "untraced_ms"))
        return measured + [{"owner": name, "kind": kind, **unknown} for kind, name in self._unmeasured]

    def _own_json(self) -> Json:
        if not (whole := self._whole):
            return {}
        found, route, shape = self._break, whole.survey.route, whole.shapes["reply"]
        saving = prediction_view.as_json(self._look.cache_saving) or {}
        costs = {
            key: saving.get(key) and -saving[key]
            for key in ("usd_per_month", "usd_per_1000_replies", "seconds_per_turn")
        }
        return {
            "model": {"runtime": route.runtime, "wire": route.wire, "is_own_wire": route.is_own_wire},
            "context": self._build_prompt_table(whole).as_json(),
            "cache": {
                "cacheable_tokens": shape.cacheable_tokens,
                "uncached_tokens": shape.uncached_tokens,
                "changing_plugins": list(whole.changing_plugins),
            },
            "cache_break": found
            and {
                "owner": found.owner[1] or "openclaw",
                "kind": found.owner[0],
                "character": found.character,
                "token": found.token,
                "tool": found.tool,
                "others": [name for _, name in found.others],
                "cost": {"source": "predicted", **costs},
            },
            "prep": self._list_prep_json(whole),
            "later": [{"owner": name, "hook": hook, "ms": round(ms)} for (name, hook), ms in self._later_ms.items()],
            "prep_ms": {
                name: {kind: round(ms) for kind, ms in times.items()}
                for name, times in (self._prep_ms | {"unowned": self._look.unowned.ms_by_kind}).items()
            },
            "not_measured": [
                {"owner": name, "kind": kind, "reason": why} for (kind, name), why in self._unmeasured.items()
            ],
        }
