"""The bill in `history`: its breakdowns, its month, its change and its savings, as sections and as JSON."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ...core.json_access import Json
from ...render import units
from ...render.report import Bullets, Cell, Prose, Section, Styled, Table
from ...render.text import Translator, plain
from ..bill import TokenSpending, Workload
from ..bill_change import UNEXPLAINED, BillChange
from ..fixes import MeasuredSaving
from ..history import History
from .labels import format_amount, format_cost, format_iso, format_time, name_job, spending_as_json, translate_headers

_TABLE_ROWS, _LARGEST_CHANGES = 12, 3


@dataclass(frozen=True)
class _Group:
    name: str
    turns: int | None
    spent: TokenSpending
    key: str | None = None


def _is_worth_showing(difference: float, change: BillChange) -> bool:
    before = change.spent_before
    return abs(difference) > 0.01 * (before.tokens if change.usd is None else before.usd or 0)


class BillView:
    def __init__(self, history: History, say: Translator, *, is_too_low: bool) -> None:
        self._history, self._bill, self._say, self._is_too_low = history, history.bill, say, is_too_low
        self._sources = self._group(lambda load: load.origin, lambda origin: say(f"origin.{origin}"))
        self._agents = self._group(lambda load: load.agent, plain)
        self._jobs = self._group(
            lambda load: load.job if load.job or load.origin == "cron" else "",
            lambda job: name_job(job, history.job_names, say),
        )
        self._models = [
            _Group(plain(model or say("source.unknown"), 200), None, spent, model)
            for model, spent in self._bill.group(lambda line: line.model).items()
        ]

    def _group(self, key: Callable[[Workload], str | None], name: Callable[[str | None], str]) -> list[_Group]:
        """Group the bill. The key "" leaves a workload out."""
        turns, spent = Counter[str | None](), self._bill.group(lambda line: key(line.workload))
        for workload, count in self._bill.turns.items():
            turns[key(workload)] += count
        return [_Group(name(found), turns[found], spent[found], found) for found in [*(spent | turns)] if found != ""]

    @property
    def month(self) -> TokenSpending:
        return self._bill.project_month(self._bill.total)

    @property
    def month_line(self) -> str:
        bill, say = self._bill, self._say
        spent, month = (format_amount(part, say, is_too_low=self._is_too_low) for part in (bill.total, self.month))
        if bill.recorded_days < 1:
            return say("bill.month_short", spent=spent, month=month)
        return say("bill.month", spent=spent, month=month, days=f"{bill.recorded_days:.1f}".removesuffix(".0"))

    @property
    def dearest_line(self) -> str:
        """Name the dearest source, and the dearest job and model where there is a choice."""
        say, parts = self._say, []
        for key, groups, least in (("source", self._sources, 1), ("job", self._jobs, 1), ("model", self._models, 2)):
            if len(groups) >= least and groups[0].spent.tokens:
                parts.append(
                    say(f"bill.dearest_{key}", name=groups[0].name, amount=format_amount(groups[0].spent, say))
                )
        return say.sentences(parts)

    def _tabulate(self, title: str, column: str, groups: list[_Group]) -> Section:
        say, total = self._say, self._bill.total
        in_usd = total.usd and not total.unpriced_tokens
        if len(groups) > _TABLE_ROWS:
            rest = TokenSpending()
            for group in groups[_TABLE_ROWS - 1 :]:
                rest += group.spent
            label = say("bill.rest", count=len(groups) - _TABLE_ROWS + 1)
            groups = [*groups[: _TABLE_ROWS - 1], _Group(label, None, rest)]
        rows, names = [], Counter(group.name for group in groups)
        for group in groups:
            spent, month = group.spent, self._bill.project_month(group.spent)
            share = (spent.usd or 0) / (total.usd or 1) if in_usd else spent.tokens / (total.tokens or 1)
            monthly = units.whole(month.tokens) if total.usd is None else format_cost(month)
            turns = "" if group.turns is None else units.whole(group.turns)
            rows.append(
                [
                    plain(group.name, 44) + (f" ({group.key[:4]})" if group.key and names[group.name] > 1 else ""),
                    turns,
                    units.whole(spent.tokens),
                    format_cost(spent),
                    units.percent(share),
                    monthly,
                ]
            )
        headers = translate_headers(say, column, "turns", "tokens", "usd", "share", "month")
        return Section(say(title), [Table(headers, rows)], "bill")

    def list_breakdowns(self) -> list[Section]:
        sources = list(self._sources)
        if rest := self._bill.remainder_tokens:
            sources.append(_Group(self._say("origin.remainder"), None, TokenSpending(rest, None, rest)))
        return [
            self._tabulate("bill.by_source", "source", sources),
            self._tabulate("bill.by_job", "job", self._jobs),
            self._tabulate("bill.by_model", "model", self._models),
            self._tabulate("bill.by_agent", "agent", self._agents if len(self._agents) > 1 else []),
        ]

    def _name_workload(self, workload: Workload) -> str:
        say = self._say
        name = (
            name_job(workload.job, self._history.job_names, say) if workload.job else say(f"origin.{workload.origin}")
        )
        return f"{name} ({plain(workload.agent, 40)})" if len(self._agents) > 1 else name

    def _format_difference(self, value: float, change: BillChange) -> str:
        size = (
            self._say("weight.tokens", tokens=units.whole(abs(value)))
            if change.usd is None
            else units.dollars(abs(value))
        )
        return ("-" if value < 0 else "+") + size

    def _list_change_parts(self, change: BillChange) -> list[tuple[str, float]]:
        """List the parts that are large enough to show, with the one that explains the change best first."""
        parts = change.usd or change.tokens
        direction = -1 if sum(parts.values()) < 0 else 1
        shown = [(name, value) for name, value in parts.items() if _is_worth_showing(value, change)]
        return [
            (self._say(f"change.{name}" + ("" if name == UNEXPLAINED else "_up" if value > 0 else "_down")), value)
            for name, value in sorted(shown, key=lambda part: -direction * part[1])
        ]

    @property
    def change_line(self) -> str:
        if not (change := self._history.change):
            return ""
        say, before, after, in_usd = self._say, change.spent_before, change.spent_after, change.usd is not None
        old, new = (spent if in_usd else TokenSpending(spent.tokens) for spent in (before, after))
        ratio = (new.usd or 0) / old.usd if old.usd else new.tokens / (old.tokens or 1)
        line = say(
            "change.summary",
            before=format_amount(old, say),
            after=format_amount(new, say),
            percent=units.change(ratio),
            start=format_time(change.before.period.since),
            end=format_time(change.before.period.until),
        )
        parts = self._list_change_parts(change)[:1] if abs(ratio - 1) >= 0.05 else []
        causes = [
            say("change.cause", cause=name.lower(), amount=self._format_difference(value, change))
            for name, value in parts
        ]
        return say.sentences([line, *causes])

    def build_change_section(self) -> Section:
        if not (change := self._history.change):
            return Section("", [])
        say = self._say
        rows: list[list[Cell]] = [
            [name, Styled(self._format_difference(value, change), "bad" if value > 0 else "good")]
            for name, value in self._list_change_parts(change)
        ]
        largest = sorted(change.by_workload.items(), key=lambda item: -abs(item[1]))[:_LARGEST_CHANGES]
        named = [
            f"{self._name_workload(load)} {self._format_difference(value, change)}"
            for load, value in largest
            if _is_worth_showing(value, change)
        ]
        lines = [say("change.where", names=", ".join(named)) if len(change.by_workload) > 1 and named else ""]
        if abs(change.scale - 1) > 1e-6:
            lines.append(say("change.scaled", days=f"{change.before.recorded_days:.1f}"))
        blocks = (Prose([self.change_line]), Table(["", ""], rows), Prose(lines, "muted"))
        return Section(say("change.title"), blocks, "bill")

    def _describe_saving(self, saving: MeasuredSaving) -> str:
        say, (finding, _, subject) = self._say, saving.fix.partition(":")
        name = say(f"finding.{finding}") + (f" ({subject})" if subject else "")
        so_far = TokenSpending(round(saving.tokens), saving.usd)
        monthly = TokenSpending(round(saving.monthly_tokens), saving.monthly_usd)
        if (monthly.tokens if monthly.usd is None else monthly.usd) <= 0:
            return say("saved.nothing", name=name, since=format_time(saving.since))
        so_far = TokenSpending(max(so_far.tokens, 0), so_far.usd and max(so_far.usd, 0))
        amounts = {"so_far": format_amount(so_far, say), "monthly": format_amount(monthly, say)}
        predicted = say("saved.predicted", usd=units.dollars(saving.predicted_usd)) if saving.predicted_usd else ""
        return say.sentences([say("saved.line", name=name, since=format_time(saving.since), **amounts), predicted])

    @property
    def saved_lines(self) -> list[str]:
        return [self._describe_saving(saving) for saving in self._history.saved]

    def build_saved_section(self) -> Section:
        return Section(self._say("saved.title"), [Bullets(self.saved_lines)])

    @property
    def saving_line(self) -> str:
        """Give what all the findings would save, where there are several to add up."""
        usd, each = self._history.monthly_saving_usd, [found.monthly_usd for found in self._history.diagnosis.findings]
        if not usd or sum(map(bool, each)) < 2:
            return ""
        overlaps = sum(filter(None, each)) > 1.01 * usd
        return self._say("bill.together_overlap" if overlaps else "bill.together", usd=units.dollars(usd))

    def _groups_as_json(self, groups: list[_Group], *, with_id: bool = False) -> list[Json]:
        return [
            {"name": group.name}
            | ({"id": group.key} if with_id else {})
            | ({} if group.turns is None else {"turns": group.turns})
            | spending_as_json(group.spent)
            | {"usd_per_month": self._bill.project_month(group.spent).usd}
            for group in groups
        ]

    def _change_as_json(self, change: BillChange) -> Json:
        period = change.before.period
        return {
            "since": format_iso(period.since),
            "until": format_iso(period.until),
            "recorded_days": round(change.before.recorded_days, 2),
            "before": spending_as_json(change.spent_before),
            "after": spending_as_json(change.spent_after),
            "split_usd": change.usd and {name: round(usd, 8) + 0.0 for name, usd in change.usd.items()},
            "split_tokens": {name: round(tokens) for name, tokens in change.tokens.items()},
            "text": self.change_line,
        }

    def as_json(self) -> Json:
        history = self._history
        return {
            "agents": self._groups_as_json(self._agents),
            "models": self._groups_as_json(self._models),
            "jobs": self._groups_as_json(self._jobs, with_id=True),
            "month": spending_as_json(self.month) | {"recorded_days": round(self._bill.recorded_days, 2)},
            "comparison": history.change and self._change_as_json(history.change),
            "saving_usd_per_month": history.monthly_saving_usd,
            "saved": [
                {
                    "id": saving.fix.partition(":")[0],
                    "since": format_iso(saving.since),
                    "tokens": round(saving.tokens),
                    "usd": saving.usd,
                    "tokens_per_month": round(saving.monthly_tokens),
                    "usd_per_month": saving.monthly_usd,
                    "predicted_usd_per_month": saving.predicted_usd,
                    "text": self._describe_saving(saving),
                }
                for saving in history.saved
            ],
        }
