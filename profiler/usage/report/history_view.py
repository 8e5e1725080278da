"""The profile of past sessions, as tables that the terminal and the page share."""

from collections import Counter
from dataclasses import asdict
from datetime import datetime
from functools import cached_property

from ...core.json_access import Json
from ...core.statistics import median_of_known
from ...openclaw.events.adapters import KNOWN_RUNTIMES
from ...openclaw.events.messages import CLAUDE_CODE, CODEX
from ...openclaw.events.past_turns import ORIGINS, SCRIPT
from ...openclaw.past.past_sessions import Inventory
from ...render import charts, terminal, units
from ...render.tables import Table
from ...render.text import Translator, first_of, plain
from ...speed.report import terminal_sections
from ...speed.report.advice import Advisor
from .. import findings
from ..profile import PARTS, TokenSpending, UsageProfile

_TERMINAL_ROWS = 5
_TERMINAL_DAYS = 14
_PAGE_TOOLS = 15


def _when(at: float) -> str:
    return f"{datetime.fromtimestamp(at / 1000):%m-%d %H:%M}"


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at / 1000).astimezone().isoformat(timespec="seconds")


def _cost(spent: TokenSpending) -> str:
    return "" if spent.usd is None else "≥" * bool(spent.unpriced_tokens) + units.dollars(spent.usd)


class HistoryView:
    def __init__(
        self,
        profile: UsageProfile,
        inventory: Inventory,
        say: Translator,
        *,
        incomplete: bool = False,
        from_files: bool = True,
    ) -> None:
        self._from_files = from_files
        self.profile, self.say, self._inventory, self._incomplete = profile, say, inventory, incomplete
        self.advisor = Advisor(findings.diagnose(profile, inventory), say, "all")
        self._tools = profile.tool_rows()
        self.origins = [origin for origin in ORIGINS if profile.total(origin).tokens or profile.turns[origin]]

    @property
    def headline(self) -> str:
        profile = self.profile
        counts = {"sessions": profile.sessions, "turns": sum(profile.turns.values())}
        return self.say("history.span", days=profile.days, **{name: units.whole(n) for name, n in counts.items()})

    @property
    def figures(self) -> list[tuple[str, str]]:
        profile, total, unknown = self.profile, self.profile.total(), self.say("source.unknown")
        turn_ms = median_of_known([ms for times in profile.turn_ms.values() for ms in times])
        values = {
            "tokens": units.whole(total.tokens),
            "cost": _cost(total) or unknown,
            "turn": units.amount(turn_ms, "ms"),
            "prompt": units.amount(profile.usual_chat_prompt, "tokens"),
            "cache": unknown if profile.cache_hit_rate is None else units.percent(profile.cache_hit_rate),
            "compactions": units.whole(profile.compactions),
            "failed_turns": units.whole(sum(profile.failed_turns.values())),
        }
        return [(self.say(f"history.{key}"), value) for key, value in values.items()]

    def _split(self, split: dict[str, float], scale: float | None = None) -> list[charts.Bar]:
        parts = [(PARTS[part], self.say(f"part.{part}"), ms) for part, ms in split.items()]
        return charts.stacked(parts, units.duration, scale)

    @property
    def split_bars(self) -> list[charts.Bar]:
        return self._split(self.profile.split)

    @property
    def day_bars(self) -> list[tuple[str, list[charts.Bar], str]]:
        profile = self.profile
        totals = {day: profile.total(day=day) for day in sorted(profile.spent)}
        most = max((total.tokens for total in totals.values()), default=0)
        return [
            (
                day.isoformat(),
                charts.stacked(
                    [(o, self.say(f"origin.{o}"), profile.total(o, day=day).tokens) for o in self.origins],
                    units.whole,
                    most,
                ),
                units.whole(total.tokens),
            )
            for day, total in totals.items()
        ]

    @property
    def slow_bars(self) -> list[tuple[str, list[charts.Bar], str]]:
        slowest = self.profile.slowest
        return [
            (
                " · ".join(filter(None, (_when(t.at), self.say(f"origin.{t.origin}"), t.slowest_tool))),
                self._split(t.split, slowest[0].ms),
                units.duration(t.ms),
            )
            for t in slowest
        ]

    def _headers(self, *names: str) -> list[str]:
        return [self.say(f"column.{name}") for name in names]

    @cached_property
    def tables(self) -> dict[str, Table]:
        profile, say, whole, time = self.profile, self.say, units.whole, units.duration
        everything = profile.total().tokens or 1
        sources = [
            [
                say(f"origin.{o}"),
                whole(profile.turns[o]),
                whole(spent.tokens),
                units.percent(spent.tokens / everything),
                _cost(spent),
            ]
            for o in self.origins
            for spent in [profile.total(o)]
        ]
        if rest := profile.remainder_tokens:
            sources.append([say("origin.remainder"), "", whole(rest), units.percent(rest / everything), ""])
        days = [
            [
                day.isoformat(),
                *(whole(profile.total(origin, day=day).tokens) for origin in self.origins),
                _cost(profile.total(day=day)),
                units.amount(median_of_known(profile.turn_ms[day]), "ms"),
                units.amount(median_of_known(profile.chat_prompts[day]), "tokens"),
            ]
            for day in sorted(profile.spent)
        ]
        slow = [
            [
                _when(t.at),
                say(f"origin.{t.origin}"),
                t.slowest_tool or "",
                time(t.ms),
                *(time(ms) if ms else units.UNKNOWN for ms in t.split.values()),
            ]
            for t in profile.slowest
        ]
        tools = {
            row.name: [
                row.name,
                whole(row.calls),
                whole(row.failures),
                time(row.total_ms) if row.max_ms is not None else units.UNKNOWN,
                *(units.amount(ms, "ms") for ms in (row.median_ms, row.max_ms)),
            ]
            for row in self._tools
        }
        failing = sorted((row for row in self._tools if row.failures), key=lambda row: -row.failures)
        growth = [
            [
                _when(g.at),
                say(f"origin.{g.origin}"),
                *map(whole, (g.turns, g.first_tokens, g.peak_tokens, g.compactions)),
            ]
            for g in profile.growth
        ]
        origins, parts = [say(f"origin.{o}") for o in self.origins], [say(f"part.{part}") for part in PARTS]
        tool_headers = self._headers("tool", "calls", "failures", "in_all", "median", "longest")
        tables = {
            "sources": (self._headers("source", "turns", "tokens", "share", "usd"), sources, 1),
            "days": ([say("column.date"), *origins, *self._headers("usd", "chat_turn", "chat_prompt")], days, 1),
            "slow": ([*self._headers("date", "source", "longest_tool", "time"), *parts], slow, 3),
            "tools": (tool_headers, list(tools.values())[:_PAGE_TOOLS], 1),
            "failing": (tool_headers, [tools[row.name] for row in failing[:_PAGE_TOOLS]], 1),
            "growth": (
                self._headers("since", "source", "turns", "first_prompt", "peak_prompt", "compactions"),
                growth,
                2,
            ),
        }
        return {name: Table(say(f"history.table_{name}"), *content) for name, content in tables.items() if content[1]}

    @cached_property
    def unread_skills(self) -> list[str]:
        folders = self._inventory.skill_folders if self.profile.turns else {}
        return sorted(name for name, folder in folders.items() if folder not in self.profile.skills_read)

    def skills_line(self, limit: int) -> str:
        unread = self.unread_skills
        names = first_of([plain(name, 60) for name in unread], limit)
        counts = {"count": len(unread), "total": len(self._inventory.skill_folders)}
        return self.say.sentences([self.say("history.unread", **counts), names]) if unread else ""

    @property
    def notes(self) -> list[str]:
        profile, total = self.profile, self.profile.total()
        counts = {
            "damaged": profile.damaged,
            "partly_read": profile.partly_read,
            "incomplete": self._incomplete,
            "by_rpc": not self._from_files,
            "no_totals": profile.sessions and profile.remainder_tokens is None,
            "compactions": profile.by_purpose["compaction"],
            "failed_calls": profile.by_purpose["failed_call"],
            "benchmark": profile.benchmark.tokens,
            "codex": profile.runtimes[CODEX],
            "claude_code": profile.runtimes[CLAUDE_CODE] - profile.turns_estimated,
            "claude_code_no_log": profile.turns_estimated,
            "other_runtime": sum(count for name, count in profile.runtimes.items() if name not in KNOWN_RUNTIMES),
            "scripts": len(profile.tools[SCRIPT].times_ms) if SCRIPT in profile.tools else 0,
            "no_usage": profile.calls_without_usage,
            "unpriced": total.unpriced_tokens,
            "untimed": sum(profile.turns.values()) - profile.timed_turns,
            "no_prep": profile.timed_turns - len(profile.prep_ms),
        }
        notes = [self.say(f"history.note_{key}", count=units.whole(count)) for key, count in counts.items() if count]
        release = self._inventory.knobs.release
        return notes + ([] if release.tested else [self.say("untested", version=release.version)])

    def as_json(self) -> Json:
        profile = self.profile
        return {
            "days": profile.days,
            "sessions": profile.sessions,
            "skipped_sessions": profile.damaged,
            "partly_read_sessions": profile.partly_read,
            "turns": sum(profile.turns.values()),
            "failed_turns": sum(profile.failed_turns.values()),
            "failures": dict(Counter(kind for kind, _ in profile.failed_turns.elements())),
            "runtimes": dict(profile.runtimes),
            "total": asdict(profile.total()),
            "remainder_tokens": profile.remainder_tokens,
            "failed_call_tokens": profile.by_purpose["failed_call"],
            "benchmark": asdict(profile.benchmark),
            "sources": {
                origin: {"turns": profile.turns[origin], **asdict(profile.total(origin))} for origin in ORIGINS
            },
            "daily": [
                {
                    "date": day.isoformat(),
                    "sources": {origin: asdict(profile.total(origin, day=day)) for origin in ORIGINS},
                    "chat_turn_ms": median_of_known(profile.turn_ms[day]),
                    "chat_prompt_tokens": median_of_known(profile.chat_prompts[day]),
                }
                for day in sorted(profile.spent)
            ],
            "split_ms": profile.split,
            "slow_turns": [asdict(turn) | {"at": _iso(turn.at)} for turn in profile.slowest],
            "tools": [asdict(row) for row in self._tools],
            "cache": {
                "hit_rate": profile.cache_hit_rate,
                "within_turns": profile.cache_within.share if profile.cache_reported else None,
                "across_turns": profile.cache_across.share if profile.cache_reported else None,
            },
            "growth": [asdict(growth) | {"at": _iso(growth.at)} for growth in profile.growth],
            "compactions": {
                "count": profile.compactions,
                "estimated_tokens": profile.by_purpose["compaction"],
                "median_at_most_ms": median_of_known(profile.compaction_ms),
            },
            "skills_never_read": self.unread_skills,
            "notes": self.notes,
            **self.advisor.as_json(),
        }


def show(view: HistoryView) -> None:
    out = terminal.console()
    terminal.headline(out, view.headline, [])
    out.print(terminal.table(["", ""], view.figures, right=(1,)))
    terminal_sections.advice(out, view.advisor, view.say)
    terminal.split(out, view.say("page.time"), view.split_bars)
    for name, table in view.tables.items():
        terminal.heading(out, table.title)
        rows = table.rows[-_TERMINAL_DAYS:] if name == "days" else table.rows[:_TERMINAL_ROWS]
        out.print(terminal.table(table.headers, rows, right=range(table.left, len(table.headers))))
    out.print()
    terminal.lines(out, filter(None, [view.skills_line(12)]))
