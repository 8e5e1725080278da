"""Tie the index's turns to what other records say of them: their jobs, subagents, waits and retries."""

from collections.abc import Iterable

from ...openclaw.rpc.logged_retries import RetriedCall
from ...openclaw.rpc.queue_waits import QueueWait
from ...openclaw.rpc.scheduler import Schedule
from .database import UsageIndex
from .queries import MAX_TURN_MS
from .schema import TurnFigures, digest
from .writer import add_call, add_job

# A subagent's first turn is stamped when it is spawned, or on 2026.5.22 when its preparation ends.
_SPAWN_DELAY_MS = 60_000
_FORGET_SPAWN_MS = 7 * 86_400_000
_MAX_SPAWN_DEPTH = 5
_CLOCK_SLACK_MS = 50
_MAX_PREPARATION_MS = 3_600_000


def add_schedule(index: UsageIndex, schedule: Schedule, default_agent: str) -> None:
    """Name the jobs, add the runs whose sessions are gone, and give a job the turns that it began by waking a chat."""
    for run in sorted(schedule.runs, key=lambda run: -run.spend.at):
        job, session = add_job(index, run.job), digest(run.session_id or run.spend.at)
        if not run.session_id and not run.is_heartbeat:
            query = "UPDATE turns SET job = ? WHERE at BETWEEN ? AND ? AND origin = 'cron' AND job IS NULL"
            index.query(query, job, run.spend.at, run.ended_at)
        if run.spend.usage.total and not index.query("SELECT 1 FROM calls WHERE session = ? LIMIT 1", session):
            query = "INSERT OR IGNORE INTO sessions (id, agent, job, updated_at) VALUES (?, ?, ?, ?)"
            index.query(query, session, run.agent or default_agent, job, run.ended_at)
            add_call(index, session, None, run.spend, "job_run")
        if run.session_id:  # A chat that a job also uses has turns of other sources.
            query = """UPDATE sessions SET job = :job WHERE id = :session AND job IS NULL
                AND NOT EXISTS (SELECT 1 FROM calls WHERE session = :session AND origin != 'cron')"""
            index.query(query, job=job, session=session)
    for listed in schedule.jobs:
        add_job(index, listed, rename=True)


def link_subagents(index: UsageIndex, now: float) -> None:
    """Tie each subagent to the turn that spawned it, and count it as a part of that turn's job."""
    spawns = "SELECT child_key, turn, at, end_at FROM spawns JOIN turns ON turns.id = turn ORDER BY at"
    for key, turn, at, end_at in index.query(spawns):
        # The transcript of a subagent that was cleaned up may have lost its key. It is then known by its time.
        children = index.query("SELECT id FROM sessions WHERE key = ?", key) or index.query(
            """SELECT s.id FROM turns t JOIN sessions s ON s.id = t.session WHERE t.at BETWEEN ? AND ?
                AND t.origin = 'subagent' AND s.key IS NULL AND s.parent_turn IS NULL ORDER BY t.at LIMIT 1""",
            *(at, end_at + _SPAWN_DELAY_MS),
        )
        for (child,) in children:
            query = """UPDATE sessions SET parent_turn = :turn WHERE id = :child AND parent_turn IS NULL
                AND (SELECT min(at) FROM calls WHERE session = :child) >= :at"""
            index.query(query, turn=turn, child=child, at=at)
        if now - end_at > _FORGET_SPAWN_MS or index.query(
            "SELECT 1 FROM sessions WHERE parent_turn = ? AND key = ?", turn, key
        ):
            index.query("DELETE FROM spawns WHERE child_key = ? AND turn = ?", key, turn)
    parent_job = """(SELECT coalesce(t.job, p.job) FROM turns t JOIN sessions p ON p.id = t.session
        WHERE t.id = sessions.parent_turn)"""
    for _ in range(_MAX_SPAWN_DEPTH):
        index.query(f"UPDATE sessions SET job = {parent_job} WHERE job IS NULL AND {parent_job} IS NOT NULL")


def link_queue_waits(index: UsageIndex, waits: Iterable[QueueWait]) -> None:
    """Give each wait to the turn that encloses it most tightly: it arrived just before, and called just after."""
    for wait in waits:
        candidates = index.query(
            """SELECT id, origin, slot_given_at FROM turns WHERE at BETWEEN ? AND ? AND first_call_at >= ?
            ORDER BY first_call_at - at""",
            *(wait.start - _MAX_PREPARATION_MS, wait.start + _CLOCK_SLACK_MS, wait.end - _CLOCK_SLACK_MS),
        )
        free = [turn for turn, origin, given_at in candidates if origin in wait.origins and given_at is None]
        if free and all(given_at != wait.end for _, _, given_at in candidates):
            query = "UPDATE turns SET slot_asked_at = ?, slot_given_at = ? WHERE id = ?"
            index.query(query, wait.start, wait.end, free[0])


def add_retries(index: UsageIndex, retried_calls: Iterable[RetriedCall]) -> None:
    query = "SELECT id, at, figures FROM turns WHERE at BETWEEN ? AND ? AND end_at >= ?"
    for retried in retried_calls:
        rows = index.query(query, retried.start - MAX_TURN_MS, retried.start, retried.start)
        figures = {turn: TurnFigures.model_validate_json(text) for turn, _, text in rows}
        if changed := retried.add_to_its_turn({turn: (at, figures[turn].turn) for turn, at, _ in rows}):
            index.query("UPDATE turns SET figures = ? WHERE id = ?", figures[changed].to_column(), changed)
