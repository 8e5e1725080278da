"""Find which skills and tools the user's agents have used lately."""

import math
import time
from dataclasses import dataclass

from ..core.errors import ClawprofError
from ..openclaw.config.config_file import Config
from ..openclaw.errors import GatewayDown
from ..openclaw.events.past_turns import SCRIPT_TOOL
from ..openclaw.rpc import client, endpoint
from ..openclaw.rpc.identity import READER, is_paired
from ..speed.findings.finding import TextRef, text_ref
from ..usage.index.database import open_temporary_index
from ..usage.index.queries import DAY_MS, Period
from ..usage.index.schema import digest
from ..usage.index.update import update_index
from ..usage.profile import UsageProfile

DAYS = 30


@dataclass(frozen=True)
class RecentUse:
    is_known: bool
    notes: tuple[TextRef, ...]
    skill_digests: frozenset[str] = frozenset()
    tools: frozenset[str] = frozenset()

    @property
    def has_tool_usage(self) -> bool:
        return self.is_known and SCRIPT_TOOL not in self.tools

    def has_read_skill(self, *names: str) -> bool:
        return any(digest(name) in self.skill_digests for name in names)


async def read_recent_use(user: Config, *, may_pair: bool) -> RecentUse:
    """Read recent use from the user's gateway. It covers every agent, since the agents share the switches."""
    period = Period(time.time() * 1000 - DAYS * DAY_MS, math.inf)
    try:
        if not (may_pair or is_paired(READER, endpoint.find_endpoint(user))):
            return RecentUse(False, (text_ref("usage_unpaired"),))
        with open_temporary_index() as index:  # A dry run changes nothing.
            async with client.connect(endpoint.find_endpoint(user), READER) as connection:
                await update_index(index, connection, None, period.since)
            profile = UsageProfile(index, period, {})
    except GatewayDown:
        return RecentUse(False, (text_ref("usage_stopped"),))
    except ClawprofError:
        return RecentUse(False, (text_ref("usage_unreadable"),))
    return summarise(profile)


def summarise(profile: UsageProfile) -> RecentUse:
    if not profile.turns:
        return RecentUse(False, (text_ref("usage_none", days=DAYS),))
    notes = [text_ref("usage", days=DAYS, sessions=profile.sessions)]
    if gaps := profile.partly_read_sessions + profile.damaged_sessions:
        notes.append(text_ref("usage_partial", gaps=gaps))
    if SCRIPT_TOOL in profile.tools:
        notes.append(text_ref("usage_scripts"))
    return RecentUse(True, tuple(notes), frozenset(profile.skills_read), frozenset(profile.tools))
