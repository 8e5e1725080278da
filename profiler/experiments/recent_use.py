"""Find which skills and tools the user's agents have used lately."""

import time
from dataclasses import dataclass

from ..core.errors import ClawprofError
from ..openclaw.config.config_file import Config
from ..openclaw.errors import GatewayDown
from ..openclaw.events.past_turns import SCRIPT_TOOL
from ..openclaw.past import past_sessions
from ..openclaw.rpc import client, endpoint
from ..openclaw.rpc.identity import READER, is_paired
from ..speed import prompts
from ..speed.findings.finding import TextRef, text_ref
from ..usage.profile import UsageProfile

DAYS = 30


@dataclass(frozen=True)
class RecentUse:
    is_known: bool
    notes: tuple[TextRef, ...]
    skill_folders: frozenset[str] = frozenset()
    tools: frozenset[str] = frozenset()

    @property
    def has_tool_usage(self) -> bool:
        return self.is_known and SCRIPT_TOOL not in self.tools


async def read_recent_use(user: Config, *, may_pair: bool) -> RecentUse:
    """Read recent use from the user's gateway. It covers every agent, since the agents share the switches."""
    profile = UsageProfile(DAYS)
    try:
        if not (may_pair or is_paired(READER, endpoint.find_endpoint(user))):
            return RecentUse(False, (text_ref("usage_unpaired"),))
        async with client.connect(endpoint.find_endpoint(user), READER) as connection:
            reader = past_sessions.PastSessionReader(
                connection, None, (time.time() - DAYS * 86_400) * 1000, prompts.is_benchmark_prompt
            )
            async for session in reader.read_sessions():
                profile.add(session)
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
