"""What the agent's heartbeat has spent in the last day."""

from ..base.shapes import Json, number, rows, string, table
from ..results.schema import Heartbeat
from . import policy, transcript
from .client import Connection

_DAY_MS = 86_400_000
_MESSAGES = 200


def schedule(agent: str, config: Json, status: Json) -> Heartbeat | None:
    """None where it is off."""
    row = next((row for row in rows(status, "heartbeat", "agents") if row.get("agentId") == agent), {})
    if not row.get("enabled") or (every_ms := number(row, "everyMs") or 0) <= 0:
        return None
    settings = table(config, "agents", "defaults", "heartbeat") | table(policy.agent_entry(config, agent), "heartbeat")
    isolated, light = settings.get("isolatedSession") is True, settings.get("lightContext") is True
    return Heartbeat(every_s=every_ms / 1000, isolated=isolated, light=light, turns=0, tokens=0)


async def recent(
    connection: Connection, agent: str, config: Json, status: Json, sessions: list[Json], now_ms: float
) -> Heartbeat | None:
    """It runs in the main session, or in one of its own."""
    if (beat := schedule(agent, config, status)) is None:
        return None
    main = f"agent:{agent}:{string(config, 'session', 'mainKey') or 'main'}"
    own = [key for row in sessions if (key := string(row, "key")).endswith(":heartbeat")]
    beats: list[transcript.PastTurn] = []
    for key in (main, *own[:1]):
        messages = rows(await connection.ask("sessions.get", {"key": key, "limit": _MESSAGES}), "messages")
        turns = transcript.turns(key, messages, connection.release)
        beats += [past for past in turns if past.origin == "heartbeat" and now_ms - past.at < _DAY_MS]
    spends = [spend for beat in beats for spend in beat.spends]
    prices = [spend.usd for spend in spends if spend.usd is not None]
    beat.turns, beat.tokens = len(beats), sum(spend.tokens for spend in spends)
    beat.usd = round(sum(prices), 6) if prices else None
    return beat
