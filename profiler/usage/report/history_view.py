"""The profile of past sessions, with its findings, its notes and its JSON."""

from collections import Counter
from dataclasses import asdict
from functools import cached_property

from ...core.json_access import Json
from ...core.statistics import median_of_known
from ...openclaw.events.adapters import KNOWN_RUNTIMES
from ...openclaw.events.messages import CLAUDE_CODE, CODEX
from ...openclaw.events.past_turns import ORIGINS, SCRIPT_TOOL
from ...render import units
from ...render.text import Translator, join_first, plain
from ...speed.report.advice import Advisor
from ..history import History
from ..index.schema import digest
from ..timeline import Kind
from .bill_report import BillView
from .labels import format_iso
from .turn_view import TurnView


def _split_as_json(ms_by_kind: dict[Kind, float]) -> dict[str, float]:
    return {"other" if kind == "unaccounted" else kind: ms for kind, ms in ms_by_kind.items()}


def _slow_turn_as_json(view: TurnView) -> Json:
    waterfall = view.waterfall
    calls = [call for turn in waterfall.turns for call in turn.figures.turn.calls]
    tools = (span for span in waterfall.spans if span.kind == "tool")
    longest = max(tools, key=lambda span: span.ms, default=None)
    return {
        "id": waterfall.id,
        "ms": waterfall.end_ms,
        "at": format_iso(waterfall.first.at),
        "origin": waterfall.first.origin,
        "cause": waterfall.cause,
        "summary": view.sentence,
        "split": _split_as_json(waterfall.ms_by_kind),
        "calls": len(calls),
        "prompt_tokens": next((call.prompt_tokens for call in calls if call.prompt_tokens and not call.failed), 0),
        "slowest_tool": longest and longest.name,
    }


class HistoryView:
    def __init__(self, history: History, say: Translator) -> None:
        self.history, self.profile, self.bill, self.say = history, history.profile, history.bill, say
        self._state, self._inventory = history.state, history.inventory
        self.advisor = Advisor(history.diagnosis, say, "all")
        self.bill_view = BillView(history, say, is_too_low=self.is_total_too_low)
        self.slowest_turns = [TurnView(waterfall, history.job_names, say) for waterfall in history.slowest_turns]
        self.tools = self.profile.summarise_tools()
        self.origins = [name for name in ORIGINS if self.bill.sum_origin(name).tokens or self.profile.turns[name]]
        self.days = sorted({line.day for line in self.bill.lines})

    @property
    def headline(self) -> str:
        counts = {"sessions": self.profile.sessions, "turns": sum(self.profile.turns.values())}
        days = round(self.bill.period.days)
        return self.say("history.span", days=days, **{name: units.whole(n) for name, n in counts.items()})

    @property
    def is_total_too_low(self) -> bool:
        """Whether some calls are missing from the total, or may be since Claude Code's log was not found."""
        profile = self.profile
        missing = profile.calls_without_usage + profile.unrecorded_turns.total() + profile.turns_estimated
        return missing > 0 or self._state.incomplete

    @cached_property
    def unread_skills(self) -> list[str]:
        folders = self._inventory.skill_folders if self.profile.turns else {}
        read = self.profile.skills_read
        # A linked skill's folder may have any name, and Claude Code asks for a skill by its own.
        return sorted(name for name, folder in folders.items() if read.isdisjoint(map(digest, (name, folder))))

    def skills_line(self, limit: int) -> str:
        unread = self.unread_skills
        names = join_first([plain(name, 60) for name in unread], limit)
        counts = {"count": len(unread), "total": len(self._inventory.skill_folders)}
        return self.say.sentences([self.say("history.unread", **counts), names]) if unread else ""

    @property
    def notes(self) -> list[str]:
        profile, bill = self.profile, self.bill
        counts = {
            "damaged": profile.damaged_sessions,
            "partly_read": profile.partly_read_sessions,
            "incomplete": self._state.incomplete,
            "by_rpc": not self._state.from_files,
            "no_totals": profile.sessions and bill.remainder_tokens is None,
            "compactions": bill.count_tokens_for("compaction"),
            "failed_calls": bill.count_tokens_for("failed_call"),
            "benchmark": bill.benchmark.tokens,
            "codex": profile.runtimes[CODEX],
            "claude_code": profile.runtimes[CLAUDE_CODE] - profile.turns_estimated,
            "claude_code_no_log": profile.turns_estimated,
            "unrecorded": profile.unrecorded_turns["unanswered"],
            "memory_flush": profile.unrecorded_turns["memory_flush"],
            "other_runtime": sum(count for name, count in profile.runtimes.items() if name not in KNOWN_RUNTIMES),
            "scripts": len(profile.tools[SCRIPT_TOOL].times_ms) if SCRIPT_TOOL in profile.tools else 0,
            "no_usage": profile.calls_without_usage,
            "unpriced": bill.total.unpriced_tokens,
            "untimed": sum(profile.turns.values()) - profile.timed_turns,
            "no_prep": profile.timed_turns - len(profile.prep_ms),
        }
        notes = [self.say(f"history.note_{key}", count=units.whole(count)) for key, count in counts.items() if count]
        release = self._inventory.suggester.release
        return notes + ([] if release.is_tested else [self.say("untested", version=release.version)])

    def as_json(self) -> Json:
        profile, bill, diagnosis = self.profile, self.bill, self.advisor.as_json()
        for shown, advice in zip(diagnosis["findings"], self.advisor.findings, strict=True):
            shown["usd_per_month"] = advice.finding.monthly_usd
        by_day = bill.group(lambda line: (line.day, line.workload.origin))
        return {
            "days": round(bill.period.days),
            "sessions": profile.sessions,
            "skipped_sessions": profile.damaged_sessions,
            "partly_read_sessions": profile.partly_read_sessions,
            "turns": sum(profile.turns.values()),
            "failed_turns": sum(profile.failed_turns.values()),
            "failures": dict(Counter(kind for kind, _ in profile.failed_turns.elements())),
            "runtimes": dict(profile.runtimes),
            "total": asdict(bill.total),
            "total_is_lower_bound": self.is_total_too_low,
            "remainder_tokens": bill.remainder_tokens,
            "failed_call_tokens": bill.count_tokens_for("failed_call"),
            "benchmark": asdict(bill.benchmark),
            "sources": {
                origin: {"turns": profile.turns[origin], **asdict(bill.sum_origin(origin))} for origin in ORIGINS
            },
            **self.bill_view.as_json(),
            "daily": [
                {
                    "date": day.isoformat(),
                    "sources": {origin: asdict(by_day[day, origin]) for origin in ORIGINS},
                    "chat_turn_ms": median_of_known(profile.turn_ms[day]),
                    "chat_prompt_tokens": median_of_known(profile.chat_prompts[day]),
                }
                for day in self.days
            ],
            "split_ms": _split_as_json(profile.ms_by_part),
            "slow_turns": [_slow_turn_as_json(view) for view in self.slowest_turns],
            "tools": [asdict(row) for row in self.tools],
            "cache": {
                "hit_rate": profile.cache_hit_rate,
                "within_turns": profile.cache_within_turns.share if profile.is_cache_reported else None,
                "across_turns": profile.cache_across_turns.share if profile.is_cache_reported else None,
            },
            "growth": [asdict(growth) | {"at": format_iso(growth.at)} for growth in profile.growth],
            "compactions": {
                "count": profile.compactions,
                "estimated_tokens": bill.count_tokens_for("compaction"),
                "median_at_most_ms": median_of_known(profile.compaction_ms),
            },
            "skills_never_read": self.unread_skills,
            "notes": self.notes,
            **diagnosis,
        }
