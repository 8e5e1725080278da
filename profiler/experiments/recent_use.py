"""Read the user's last 30 days from their session files: what they used, and what each turn sent."""

import math
import re
import time
from dataclasses import dataclass, field

from ..core.errors import ClawprofError
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.events.past_turns import SCRIPT_TOOL
from ..speed.findings.finding import TextRef, text_ref
from ..usage.bill import MONTH_DAYS
from ..usage.index import queries
from ..usage.index.database import find_local_index_path, open_temporary_index
from ..usage.index.queries import DAY_MS, Period
from ..usage.index.schema import digest
from ..usage.index.update import add_sessions_from_files
from ..usage.profile import UsageProfile
from . import workload
from .workload import PastTurn

DAYS = 30


@dataclass(frozen=True)
class RecentUse:
    is_known: bool
    notes: tuple[TextRef, ...]
    skill_digests: frozenset[str] = frozenset()
    tools: frozenset[str] = frozenset()
    # The turns of the agent that is measured, and the months over which they were recorded.
    turns: list[PastTurn] = field(default_factory=list)
    months: float = 1

    @property
    def has_tool_usage(self) -> bool:
        return self.is_known and SCRIPT_TOOL not in self.tools

    def has_read_skill(self, *names: str) -> bool:
        """As a command, a skill's name has underscores for all but its letters and digits."""
        spellings = {*names, *(re.sub(r"[^a-z0-9]+", "_", name.lower()) for name in names)}
        return any(digest(name) in self.skill_digests for name in spellings)


async def read_recent_use(source: SourceSetup) -> RecentUse:
    """Read the files on top of a copy of the usage index, which also has the sessions that OpenClaw has deleted."""
    now = time.time() * 1000
    since = now - DAYS * DAY_MS
    try:
        with open_temporary_index(find_local_index_path(source.user_config)) as index:
            if not await add_sessions_from_files(index, source.user_config, source.release, since):
                return RecentUse(False, (text_ref("usage_unreadable"),))
            # What is in use covers every agent, since the agents share the switches.
            profile, own = UsageProfile(index, Period(since, math.inf), {}), Period(since, now, source.agent)
            turns, days = workload.list_past_turns(index, own), queries.count_recorded_days(index, own)
    except ClawprofError:
        return RecentUse(False, (text_ref("usage_unreadable"),))
    used = frozenset(profile.skills_read), frozenset(profile.tools)
    return RecentUse(True, describe_gaps(profile), *used, turns, max(days, 1) / MONTH_DAYS)


def describe_gaps(profile: UsageProfile) -> tuple[TextRef, ...]:
    if not profile.turns:
        return (text_ref("usage_none", days=DAYS),)
    notes = [text_ref("usage", days=DAYS, sessions=profile.sessions)]
    if gaps := profile.partly_read_sessions + profile.damaged_sessions:
        notes.append(text_ref("usage_partial", gaps=gaps))
    if SCRIPT_TOOL in profile.tools:
        notes.append(text_ref("usage_scripts"))
    return tuple(notes)
