"""Fetch what the agent's heartbeat has spent in the last day, and whether it is still running."""

from ...core.json_access import Json, get_dict, get_dicts, get_number, get_string
from ..config import agent_settings
from ..events.messages import OWN_RUNTIME
from ..events.past_turns import PastTurn, build_past_turns
from ..heartbeat_record import Heartbeat
from . import transcripts
from .client import Connection

_DAY_MS = 86_400_000
_MAX_MESSAGES = 200


def _parse_schedule(agent: str, config: Json, status: Json) -> Heartbeat | None:
    row = next((row for row in get_dicts(status, "heartbeat", "agents") if row.get("agentId") == agent), {})
    if not row.get("enabled") or (every_ms := get_number(row, "everyMs") or 0) <= 0:
        return None
    settings = get_dict(config, "agents", "defaults", "heartbeat") | get_dict(
        agent_settings.get_agent_entry(config, agent), "heartbeat"
    )
    isolated, light = settings.get("isolatedSession") is True, settings.get("lightContext") is True
    return Heartbeat(every_s=every_ms / 1000, isolated=isolated, light=light, turns=0, tokens=0)


async def fetch_heartbeat(
    connection: Connection, agent: str, config: Json, status: Json, sessions: list[Json], now_ms: float
) -> Heartbeat | None:
    """Return the heartbeat's usage, from the main session and from its own session. Return None if it is off."""
    if (heartbeat := _parse_schedule(agent, config, status)) is None:
        return None
    main = f"agent:{agent}:{get_string(config, 'session', 'mainKey') or 'main'}"
    own_sessions = [key for row in sessions if (key := get_string(row, "key")).endswith(":heartbeat")]
    heartbeat_turns: list[PastTurn] = []
    for key in (main, *own_sessions[:1]):
        stored = get_dicts(
            await connection.call_or_empty("sessions.get", {"key": key, "limit": _MAX_MESSAGES}), "messages"
        )
        turns = build_past_turns(key, await transcripts.load_transcript(connection, key, stored, OWN_RUNTIME))
        heartbeat_turns += [past for past in turns if past.origin == "heartbeat" and now_ms - past.at < _DAY_MS]
    if connection.release.schedules_heartbeats:
        heartbeat.running = (await connection.call_or_empty("cron.status")).get("enabled") is not False
    spends = [spend.usage for past in heartbeat_turns for spend in past.spends]
    costs = [usage.usd for usage in spends if usage.usd is not None]
    heartbeat.turns, heartbeat.tokens = len(heartbeat_turns), sum(usage.total for usage in spends)
    heartbeat.usd = round(sum(costs), 6) if costs else None
    if heartbeat_turns:
        # Active hours, an empty checklist or a pause make it run less often than its interval says.
        since_first_s = (now_ms - min(past.at for past in heartbeat_turns)) / 1000
        heartbeat.observed_every_s = round(max(since_first_s / len(heartbeat_turns), heartbeat.every_s), 3)
    return heartbeat
