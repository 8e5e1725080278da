"""Read turns and sessions from the index. The benchmark's own sessions are left out."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ...llm.usage import TokenUsage
from .database import UsageIndex
from .schema import IndexedCall, IndexedSession, IndexedTurn, TurnFigures

DAY_MS = 86_400_000
# What belongs to a turn, such as its subagents' results, is looked for this long after it began.
MAX_TURN_MS = DAY_MS
# These need the tables `turns t` and `sessions s`, and the values of a Period.
IN_SCOPE = "NOT s.is_benchmark AND s.agent = coalesce(:agent, s.agent)"
TURNS_IN_PERIOD = (
    f"FROM turns t JOIN sessions s ON s.id = t.session WHERE t.at >= :since AND t.at < :until AND {IN_SCOPE}"
)
# Says that the turn `t` drove a benchmark, without parsing its figures.
IS_BENCHMARK_TURN = """coalesce(instr(t.figures, '"is_benchmark":true') > 0, 0)"""
OWN_TURNS_IN_PERIOD = f"{TURNS_IN_PERIOD} AND NOT {IS_BENCHMARK_TURN}"


@dataclass(frozen=True)
class Period:
    since: float
    until: float
    agent: str | None = None

    @property
    def days(self) -> float:
        return (self.until - self.since) / DAY_MS

    @property
    def values(self) -> dict[str, Any]:
        return {"since": self.since, "until": self.until, "agent": self.agent}

    def before(self, days: float) -> "Period":
        return replace(self, since=self.since - days * DAY_MS, until=self.since)

    def last(self, days: float) -> "Period":
        return replace(self, since=self.until - days * DAY_MS)


def read_sessions(index: UsageIndex, period: Period) -> Iterator[IndexedSession]:
    listing = f"""SELECT id FROM sessions s WHERE {IN_SCOPE} AND id IN (
        SELECT session FROM turns WHERE at >= :since AND at < :until
        UNION SELECT session FROM calls WHERE at >= :since AND at < :until)"""
    for (session,) in index.query(listing, **period.values):
        yield read_session(index, session, period.since, period.until)


def read_session(index: UsageIndex, session: str, since: float = 0, until: float = math.inf) -> IndexedSession:
    ((agent, session_job),) = index.query("SELECT agent, job FROM sessions WHERE id = ?", session)
    turns = {}
    for turn_id, at, origin, job, continuation, asked_at, given_at, text in index.query(
        """SELECT id, at, origin, job, continuation, slot_asked_at, slot_given_at, figures FROM turns
        WHERE session = ? AND at >= ? AND at < ? ORDER BY at""",
        *(session, since, until),
    ):
        wait, figures = (asked_at, given_at) if given_at else None, TurnFigures.model_validate_json(text)
        turns[turn_id] = IndexedTurn(turn_id, session, at, origin, job or session_job, continuation, wait, figures)
    compactions, has_calls_without_turn = [], False
    for turn_id, at, model, purpose, fresh, read, written, output, usd, took_ms in index.query(
        """SELECT turn, at, model, purpose, input, cache_read, cache_write, output, usd, took_ms FROM calls
        WHERE session = ? AND at >= ? ORDER BY at""",
        *(session, since),
    ):
        call = IndexedCall(at, model, purpose, TokenUsage(fresh, read, written, output, 0, usd), took_ms)
        if turn_id in turns:
            turns[turn_id].calls.append(call)
        elif turn_id is None and at < until:
            compactions += [call] if purpose == "compaction" else []
            has_calls_without_turn |= purpose != "compaction"
    return IndexedSession(session, agent, list(turns.values()), compactions, has_calls_without_turn)


def count_damaged_sessions(index: UsageIndex, period: Period) -> int:
    query = f"SELECT count(*) FROM sessions s WHERE is_damaged AND updated_at >= :since AND {IN_SCOPE}"
    return int(index.query(query, **period.values)[0][0])


def count_unrecorded_turns(index: UsageIndex, period: Period) -> Counter[str]:
    query = f"""SELECT kind, count(*) FROM unrecorded_turns u JOIN sessions s ON s.id = u.session
        WHERE at >= :since AND at < :until AND {IN_SCOPE} GROUP BY kind"""
    return Counter(dict(index.query(query, **period.values)))


def count_recorded_days(index: UsageIndex, period: Period) -> float:
    """Count the period's days from the first recorded call on. A period that lacks less than a day is whole."""
    query = f"SELECT c.at FROM calls c CROSS JOIN sessions s ON s.id = c.session WHERE {IN_SCOPE} ORDER BY c.at LIMIT 1"
    ((first,),) = index.query(query, agent=period.agent) or [(period.until,)]
    days: float = max(period.until - first, 0) / DAY_MS
    return period.days if days > max(period.days - 1, 0.9 * min(period.days, 1)) else days


def list_chat_times(index: UsageIndex, period: Period) -> list[float]:
    query = f"SELECT t.end_at - t.at {OWN_TURNS_IN_PERIOD} AND t.origin = 'chat' AND t.is_answered"
    return [ms for (ms,) in index.query(query, **period.values)]


def read_job_names(index: UsageIndex) -> dict[str, str]:
    return dict(index.query("SELECT id, name FROM jobs"))
