"""The profile of past sessions, with its findings, its notes and its JSON."""

from collections import Counter
from dataclasses import asdict
from datetime import datetime
from functools import cached_property

from ...core.json_access import Json
from ...core.statistics import median_of_known
from ...openclaw.events.adapters import KNOWN_RUNTIMES
from ...openclaw.events.messages import CLAUDE_CODE, CODEX
from ...openclaw.events.past_turns import ORIGINS, SCRIPT_TOOL
from ...openclaw.past.past_sessions import Inventory
from ...render import units
from ...render.text import Translator, join_first, plain
from ...speed.report.advice import Advisor
from .. import findings
from ..profile import UsageProfile


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at / 1000).astimezone().isoformat(timespec="seconds")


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
        self.tools = profile.summarise_tools()
        self.origins = [origin for origin in ORIGINS if profile.sum_spending(origin).tokens or profile.turns[origin]]

    @property
    def headline(self) -> str:
        profile = self.profile
        counts = {"sessions": profile.sessions, "turns": sum(profile.turns.values())}
        return self.say("history.span", days=profile.days, **{name: units.whole(n) for name, n in counts.items()})

    @property
    def is_total_too_low(self) -> bool:
        """Whether some calls are missing from the total, or may be since Claude Code's log was not found."""
        profile = self.profile
        missing = profile.calls_without_usage + profile.unrecorded_turns + profile.turns_estimated
        return missing > 0 or self._incomplete

    @cached_property
    def unread_skills(self) -> list[str]:
        folders = self._inventory.skill_folders if self.profile.turns else {}
        return sorted(name for name, folder in folders.items() if folder not in self.profile.skills_read)

    def skills_line(self, limit: int) -> str:
        unread = self.unread_skills
        names = join_first([plain(name, 60) for name in unread], limit)
        counts = {"count": len(unread), "total": len(self._inventory.skill_folders)}
        return self.say.sentences([self.say("history.unread", **counts), names]) if unread else ""

    @property
    def notes(self) -> list[str]:
        profile, total = self.profile, self.profile.sum_spending()
        counts = {
            "damaged": profile.damaged_sessions,
            "partly_read": profile.partly_read_sessions,
            "incomplete": self._incomplete,
            "by_rpc": not self._from_files,
            "no_totals": profile.sessions and profile.remainder_tokens is None,
            "compactions": profile.tokens_by_purpose["compaction"],
            "failed_calls": profile.tokens_by_purpose["failed_call"],
            "benchmark": profile.benchmark_spending.tokens,
            "codex": profile.runtimes[CODEX],
            "claude_code": profile.runtimes[CLAUDE_CODE] - profile.turns_estimated,
            "claude_code_no_log": profile.turns_estimated,
            "unrecorded": profile.unrecorded_turns,
            "other_runtime": sum(count for name, count in profile.runtimes.items() if name not in KNOWN_RUNTIMES),
            "scripts": len(profile.tools[SCRIPT_TOOL].times_ms) if SCRIPT_TOOL in profile.tools else 0,
            "no_usage": profile.calls_without_usage,
            "unpriced": total.unpriced_tokens,
            "untimed": sum(profile.turns.values()) - profile.timed_turns,
            "no_prep": profile.timed_turns - len(profile.prep_ms),
        }
        notes = [self.say(f"history.note_{key}", count=units.whole(count)) for key, count in counts.items() if count]
        release = self._inventory.suggester.release
        return notes + ([] if release.is_tested else [self.say("untested", version=release.version)])

    def as_json(self) -> Json:
        profile = self.profile
        return {
            "days": profile.days,
            "sessions": profile.sessions,
            "skipped_sessions": profile.damaged_sessions,
            "partly_read_sessions": profile.partly_read_sessions,
            "turns": sum(profile.turns.values()),
            "failed_turns": sum(profile.failed_turns.values()),
            "failures": dict(Counter(kind for kind, _ in profile.failed_turns.elements())),
            "runtimes": dict(profile.runtimes),
            "total": asdict(profile.sum_spending()),
            "total_is_lower_bound": self.is_total_too_low,
            "remainder_tokens": profile.remainder_tokens,
            "failed_call_tokens": profile.tokens_by_purpose["failed_call"],
            "benchmark": asdict(profile.benchmark_spending),
            "sources": {
                origin: {"turns": profile.turns[origin], **asdict(profile.sum_spending(origin))} for origin in ORIGINS
            },
            "daily": [
                {
                    "date": day.isoformat(),
                    "sources": {origin: asdict(profile.sum_spending(origin, day=day)) for origin in ORIGINS},
                    "chat_turn_ms": median_of_known(profile.turn_ms[day]),
                    "chat_prompt_tokens": median_of_known(profile.chat_prompts[day]),
                }
                for day in sorted(profile.spending_by_day)
            ],
            "split_ms": profile.ms_by_part,
            "slow_turns": [asdict(turn) | {"at": _iso(turn.at)} for turn in profile.slowest_turns],
            "tools": [asdict(row) for row in self.tools],
            "cache": {
                "hit_rate": profile.cache_hit_rate,
                "within_turns": profile.cache_within_turns.share if profile.is_cache_reported else None,
                "across_turns": profile.cache_across_turns.share if profile.is_cache_reported else None,
            },
            "growth": [asdict(growth) | {"at": _iso(growth.at)} for growth in profile.growth],
            "compactions": {
                "count": profile.compactions,
                "estimated_tokens": profile.tokens_by_purpose["compaction"],
                "median_at_most_ms": median_of_known(profile.compaction_ms),
            },
            "skills_never_read": self.unread_skills,
            "notes": self.notes,
            **self.advisor.as_json(),
        }
