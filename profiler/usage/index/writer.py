"""Put sessions into the index. A session may come any number of times, whole or in part, and is counted once."""

import json
import re
import time
from collections.abc import Iterable

from ...llm.usage import TokenUsage
from ...openclaw.events.past_turns import CallSpending, Job, PastTurn
from ...openclaw.past.past_sessions import PastSession
from ...openclaw.past.stored_session import Bookmark, FindBookmark
from .database import UsageIndex
from .schema import RecordedPrices, TurnFigures, digest

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A session's other records arrive a little after its transcript's, so one that is this new is read once more.
_SETTLING_MS = 30_000
_MAX_COUNT = 10**12
_TOKENS = "input + cache_read + cache_write + output"


def load_bookmarks(index: UsageIndex) -> FindBookmark:
    """Load the bookmarks. They are stored by digest, since a transcript's name can hold a chat's id."""
    rows = index.query("SELECT id, version, position, checksum FROM sources")
    bookmarks = {source: Bookmark(*bookmark) for source, *bookmark in rows}
    return lambda source: bookmarks.get(digest(source))


def add_sessions(index: UsageIndex, sessions: Iterable[PastSession]) -> None:
    with index.transaction():
        prices = index.load(RecordedPrices, "recorded_prices")
        for session in sessions:
            _add_session(index, session)
            for model, recorded in session.prices.items():
                prices.by_model[model] = prices.by_model.get(model, {}) | recorded
        index.save("recorded_prices", prices)


def add_job(index: UsageIndex, job: Job | None, *, rename: bool = False) -> str | None:
    """Return the job's stored id. OpenClaw's own ids are UUIDs, and any other was chosen by someone."""
    if job is None:
        return None
    job_id = job.id if _UUID.fullmatch(job.id) else digest(job.id)
    if job.name:
        name = job.name[:200].encode(errors="replace").decode()
        index.query(f"INSERT OR {'REPLACE' if rename else 'IGNORE'} INTO jobs VALUES (?, ?)", job_id, name)
    return job_id


def add_call(
    index: UsageIndex, session: str, turn: str | None, call: CallSpending, purpose: str = "", ms: float | None = None
) -> None:
    usage, model = call.usage, call.model and call.model.encode(errors="replace").decode()
    values = (session, turn, call.at, call.origin, model, purpose or call.purpose, *_list_counts(usage), usage.usd, ms)
    index.query("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *values)


def _list_counts(usage: TokenUsage) -> list[int]:
    return [min(count, _MAX_COUNT) for count in (usage.input, usage.cache_read, usage.cache_write, usage.output)]


def _add_session(index: UsageIndex, session: PastSession) -> None:
    session_id = digest(session.id)
    # A file that was renamed has lost its key, and then its first turn says whether it is a job's.
    job = session.job or (session.turns[0].job if session.turns and not session.key else None)
    index.query(
        """INSERT INTO sessions (id, agent, key, job, is_benchmark, is_damaged, updated_at) VALUES (?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (id) DO UPDATE SET key = coalesce(key, excluded.key), job = coalesce(job, excluded.job),
            is_benchmark = is_benchmark OR excluded.is_benchmark, is_damaged = excluded.is_damaged,
            updated_at = max(updated_at, excluded.updated_at)""",
        *(session_id, session.agent, index.hash_key(session.key), add_job(index, job)),
        *(session.is_benchmark, session.damaged, float(session.updated_at)),
    )
    for past in session.turns:
        _add_turn(index, session_id, past)
    _add_calls_without_turn(index, session_id, session)
    if session.turns or session.earlier_calls:
        index.query("DELETE FROM calls WHERE session = ? AND purpose = 'job_run'", session_id)
    if session.bookmark:
        query = "DELETE FROM unrecorded_turns WHERE session = ? AND at >= ? AND kind = 'unanswered'"
        index.query(query, session_id, session.first_read_at)
        _add_source(index, session, session.bookmark)
    for at in session.unrecorded_at:
        if not index.query(
            "SELECT 1 FROM turns t JOIN calls c ON c.turn = t.id WHERE t.session = ? AND ? BETWEEN t.at AND t.end_at",
            *(session_id, at),
        ):
            index.query("REPLACE INTO unrecorded_turns VALUES (?, ?, 'unanswered')", session_id, at)


def _add_source(index: UsageIndex, session: PastSession, bookmark: Bookmark) -> None:
    source, stored = digest(session.source), session.stored_tokens
    version = "" if abs(time.time() * 1000 - session.updated_at) < _SETTLING_MS else bookmark.version
    values = (source, session.agent, version, bookmark.position, bookmark.checksum)
    index.query("REPLACE INTO sources VALUES (?, ?, ?, ?, ?)", *values)
    outdated = (source, stored.first_position, stored.first_day)
    index.query("DELETE FROM stored_tokens WHERE source = ? AND position >= ? AND day >= ?", *outdated)
    for (position, day), tokens in stored.counts.items():
        if day >= stored.first_day:
            index.query("INSERT INTO stored_tokens VALUES (?, ?, ?, ?)", source, position, day, min(tokens, _MAX_COUNT))


def _add_calls_without_turn(index: UsageIndex, session_id: str, session: PastSession) -> None:
    """Add those that the index lacks. A fork holds a copy of all that came before it."""
    for call in session.earlier_calls:
        if not index.query(f"SELECT 1 FROM calls WHERE at = ? AND {_TOKENS} = ?", call.at, call.usage.total):
            add_call(index, session_id, None, call)
    origin = session.turns[-1].origin if session.turns else "chat"
    for compaction in session.compactions:
        if not index.query("SELECT 1 FROM calls WHERE at = ? AND purpose = 'compaction'", compaction.at):
            call = CallSpending(compaction.at, origin, compaction.usage, compaction.model, "compaction")
            add_call(index, session_id, None, call, ms=compaction.gap_ms)
            if session.saves_memories:
                index.query("REPLACE INTO unrecorded_turns VALUES (?, ?, 'memory_flush')", session_id, compaction.at)


def _add_turn(index: UsageIndex, session: str, past: PastTurn) -> None:
    turn, turn_id, end_at = past.turn, digest(session, float(past.at)), past.at + past.turn.end_ms
    fingerprint, completeness = _fingerprint(past), _rate_completeness(past)
    stored = index.query(
        "SELECT id, completeness FROM turns WHERE id = ? OR (at = ? AND fingerprint = ?)", turn_id, past.at, fingerprint
    )
    # Another session's turn is the original of a fork's copy.
    if any(other != turn_id or json.loads(rated) >= completeness for other, rated in stored):
        return
    if not past.has_opening and index.query(
        "SELECT 1 FROM turns WHERE session = ? AND at < ? AND end_at >= ?", session, past.at, past.at
    ):
        return
    query = "SELECT id FROM turns WHERE session = ? AND at BETWEEN ? AND ? AND (id = ? OR NOT has_opening)"
    slot_wait = index.query("SELECT slot_asked_at, slot_given_at FROM turns WHERE id = ?", turn_id) or [(None, None)]
    for (replaced,) in index.query(query, session, past.at, end_at, turn_id):
        index.query("DELETE FROM calls WHERE turn = ?", replaced)
        index.query("DELETE FROM turns WHERE id = ?", replaced)
    index.query(
        "INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(turn_id, session, past.at, past.at + turn.calls[0].start_ms, end_at, past.origin, add_job(index, past.job)),
        *(past.continuation, past.has_opening, past.timed and turn.outcome == "ok" and not past.is_open),
        *(fingerprint, json.dumps(completeness), *slot_wait[0], _format_figures(past)),
    )
    for call in past.spends:
        same = f"at = ? AND turn IS NULL AND purpose = 'reply' AND {_TOKENS} = ?"
        index.query(f"DELETE FROM calls INDEXED BY calls_by_time WHERE {same}", call.at, call.usage.total)
        add_call(index, session, turn_id, call)
    for child in past.children:
        index.query("INSERT OR IGNORE INTO spawns VALUES (?, ?)", index.hash_key(child), turn_id)


def _fingerprint(past: PastTurn) -> str:
    """Return a value that tells two turns of one millisecond apart. It ignores failed attempts, which a fork lacks."""
    first = next((call for call in past.turn.answered_calls if call.output_tokens), None)
    return f"{first.start_ms:.0f}/{first.prompt_tokens}" if first else ""


def _rate_completeness(past: PastTurn) -> list[float]:
    """Rate a reading of a turn. A running turn gains records, and an old one loses them, so the best reading stays."""
    turn, tokens = past.turn, sum(call.usage.total for call in past.spends)
    is_exact = tokens > 0 and not any(call.estimated for call in past.spends)
    return [is_exact, tokens, turn.end_ms, turn.outcome == "ok", len(turn.calls), past.prep_known]


def _format_figures(past: PastTurn) -> str:
    figures = TurnFigures(
        turn=past.turn,
        timed=past.timed,
        prep_known=past.prep_known,
        is_open=past.is_open,
        is_start_ambiguous=past.is_start_ambiguous,
        is_estimated=any(call.estimated for call in past.spends),
        is_benchmark=past.is_benchmark,
        queued_ms=past.queued_ms,
        compactions=tuple(past.compactions),
        skills_read=tuple(sorted(map(digest, past.skills_read))),
    )
    return figures.to_column()
