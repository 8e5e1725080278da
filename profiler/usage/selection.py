"""Choose the turn that the user means."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from ..core.errors import BadInput
from ..openclaw.events.past_turns import detect_origin
from .index import queries
from .index.database import UsageIndex
from .index.queries import Period
from .index.schema import SHOWN_ID_CHARS, TurnFigures, digest
from .waterfall import group_waiting_turns

_ID = re.compile(r"[0-9a-f]{4,16}")
_CLOCK_TIME = re.compile(r"(?:(\d\d?)-(\d\d?) )?(\d\d?):(\d\d)(?::(\d\d))?", re.ASCII)
# People remember a time roughly.
_NEAR_MS = 15 * 60_000


class _Listed(NamedTuple):
    id: str
    session: str
    key: str | None
    at: float
    end_at: float
    origin: str
    continuation: str | None
    is_benchmark: bool


@dataclass(frozen=True)
class TurnChoice:
    """Without an id, a time or `slowest`, it means the last turn."""

    id: str | None = None
    session: str | None = None
    at: float | None = None
    slowest: bool = False


def parse_time(text: str, now: datetime) -> float:
    """Read a date and time. Without a date or a year, it means the latest such time that has passed."""
    try:
        if not (found := _CLOCK_TIME.fullmatch(text.strip())):
            if ":" not in text:
                raise ValueError
            return datetime.fromisoformat(text.strip().replace("Z", "+00:00")).timestamp() * 1000
        month, day, hour, minute, second = (int(part) if part else None for part in found.groups())
        at = now.replace(hour=hour or 0, minute=minute or 0, second=second or 0, microsecond=0)
        at = at.replace(month=month, day=day or 0) if month is not None else at
        if at > now:
            at = at.replace(year=at.year - 1) if month else at - timedelta(days=1)
        return at.timestamp() * 1000
    except (ValueError, OverflowError, OSError):
        raise BadInput("turn_time", typed=text) from None


def parse_id(text: str) -> str:
    if not _ID.fullmatch(turn_id := text.strip().lower()):
        raise BadInput("turn_id_form", typed=text)
    return turn_id


def choose_turn(index: UsageIndex, choice: TurnChoice, period: Period, running: Collection[str] | None) -> str | None:
    """Return the turn's id. `running` has the keys of the sessions that are at work, if the gateway could say."""
    if choice.id:
        return _find_by_id(index, choice.id)
    sessions = _find_sessions(index, choice.session, period.agent) if choice.session else None
    if choice.at is not None:
        period = Period(choice.at - queries.DAY_MS, choice.at + _NEAR_MS, period.agent)
    turns = [turn for turn in _list_turns(index, period) if sessions is None or turn.session in sessions]
    if choice.at is not None:
        return _find_by_time(turns, choice.at)
    if choice.slowest:
        return _find_slowest(index, [turn for turn in turns if not turn.is_benchmark], period)
    running_keys = None if running is None else {index.hash_key(key) for key in running}
    has_subagents = running is None or any(detect_origin(key) == "subagent" for key in running)
    # A person means their own conversation, and not the heartbeat that has run in it since.
    for turn in sorted(turns, key=lambda turn: (turn.origin == "chat", turn.at), reverse=True):
        latest = _read_if_latest(index, turn)
        is_running = latest and latest.is_open and (running_keys is None or turn.key in running_keys)
        if not (is_running or (latest and latest.has_yielded and has_subagents)):
            return turn.id
    return None


def choose_turn_before(index: UsageIndex, asking_key: str, period: Period) -> str | None:
    """Return the turn that came before the question which is being answered in this chat."""
    key = index.hash_key(asking_key)
    turns = [turn for turn in _list_turns(index, period) if turn.key == key and turn.origin == "chat"]
    ended = (turn for turn in reversed(turns) if not ((latest := _read_if_latest(index, turn)) and latest.is_open))
    return next((turn.id for turn in ended), None)


def _list_turns(index: UsageIndex, period: Period) -> list[_Listed]:
    columns = f"t.id, t.session, s.key, t.at, t.end_at, t.origin, t.continuation, {queries.IS_BENCHMARK_TURN}"
    rows = index.query(f"SELECT {columns} {queries.TURNS_IN_PERIOD} ORDER BY t.at", **period.values)
    return [_Listed(*row) for row in rows]


def _find_by_id(index: UsageIndex, prefix: str) -> str:
    found = index.query("SELECT id FROM turns WHERE id >= ? AND id < ? LIMIT 2", prefix, f"{prefix}g")
    if len(found) != 1:
        raise BadInput("turn_id_ambiguous" if found else "turn_id_unknown", typed=prefix)
    return str(found[0][0])


def _find_sessions(index: UsageIndex, name: str, agent: str | None) -> set[str]:
    """Find sessions by their key, with or without `agent:ID:`, by OpenClaw's id, or by the id that `turn` shows."""
    agents = [agent] if agent else index.load_state().agents
    keys = [index.hash_key(key) for key in (name, *(f"agent:{known}:{name}" for known in agents))]
    by_key = [row for key in keys for row in index.query("SELECT id FROM sessions WHERE key = ?", key)]
    query = "SELECT id FROM sessions WHERE id = ? OR substr(id, 1, ?) = ?"
    if not (
        found := by_key or index.query(query, digest(name), SHOWN_ID_CHARS, name.encode(errors="replace").decode())
    ):
        raise BadInput("turn_session_unknown")
    return {session for (session,) in found}


def _find_by_time(turns: list[_Listed], at: float) -> str | None:
    """Take a turn that ran at that time, or else the nearest. A time without seconds stands for its whole minute."""
    until = at + (1000 if at % 60_000 else 60_000)
    ranked = [(max(t.at - until, at - t.end_at, 0), t.origin != "chat", t.at - t.end_at, t.id) for t in turns]
    return min(ranked)[3] if ranked and min(ranked)[0] <= _NEAR_MS else None


def _find_slowest(index: UsageIndex, turns: list[_Listed], period: Period) -> str | None:
    lengths = [(turn.end_at - turn.at, turn.id) for turn in turns]
    for session in {turn.session for turn in turns if turn.continuation}:
        groups = group_waiting_turns(index, queries.read_session(index, session, period.since, period.until).turns)
        own = (group for group in groups if not group[0].figures.is_benchmark)
        lengths += [(group[-1].end_at - group[0].at, group[0].id) for group in own]
    return max(lengths)[1] if lengths else None


def _read_if_latest(index: UsageIndex, turn: _Listed) -> TurnFigures | None:
    """Read the turn if it is its session's latest, since no other can still be running."""
    if index.query("SELECT 1 FROM turns WHERE session = ? AND at > ? LIMIT 1", turn.session, turn.at):
        return None
    ((figures,),) = index.query("SELECT figures FROM turns WHERE id = ?", turn.id)
    return TurnFigures.model_validate_json(figures)
