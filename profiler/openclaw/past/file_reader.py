"""Read sessions from the gateway's own files, without writing to them.

They hold what its RPC leaves out: a scheduled job's earlier runs, deleted sessions, and attempts that failed.
"""

import io
import json
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import zstandard

from ...core import reading
from ...core.json_access import Json, get_count, get_dict, get_string
from ..config.credentials import build_untouching_uri
from ..events.messages import decode_usage, get_model_ref, parse_iso_timestamp
from ..events.past_turns import TurnAttempt
from ..events.stream import Lifecycle
from ..events.trace import ToolUse
from .stored_session import Bookmark, FindBookmark, StoredSession

_DATABASE = Path("agent", "openclaw-agent.sqlite")
# A transcript file before 2026.8.1. A reset or a deletion renames it. A checkpoint is a copy, and does not match.
_TRANSCRIPT = re.compile(r"(?P<id>[\w-]+?)(-topic-[\w-]+)?\.jsonl(\.(reset|deleted)\.[\w.-]+)?")
_READ_ERRORS = (OSError, ValueError, sqlite3.Error, zstandard.ZstdError)
# The last few turns are read again each time, since a turn's records go on arriving after the next has begun.
_REREAD_TURNS = 3
_Lines = Iterator[tuple[int, bytes]]  # Each entry of a transcript, with its position.


def _connect(agent_folder: Path, wait_s: float = 5, *, is_live: bool = True) -> sqlite3.Connection:
    """`is_live` says that the gateway is known to be running, and so has the database's side files already."""
    database = agent_folder / _DATABASE
    uri = f"{database.as_uri()}?mode=ro" if is_live else build_untouching_uri(database)
    return sqlite3.connect(uri, uri=True, timeout=wait_s)


def has_sessions(agent_folder: Path, session_ids: set[str], *, in_sqlite: bool, is_live: bool = True) -> bool:
    """Return whether the folder is this gateway's, in a known format: it has a session that the gateway lists."""
    if not in_sqlite:
        listed = reading.read_object_or_empty(agent_folder / "sessions" / "sessions.json")
        known = {get_string(entry, "sessionId") for entry in listed.values()}
        return bool(known & session_ids) or (not session_ids and (agent_folder / "sessions").is_dir())
    with suppress(*_READ_ERRORS), closing(_connect(agent_folder, is_live=is_live)) as database:
        database.execute("SELECT event_json, event_zstd FROM transcript_events LIMIT 0")
        database.execute("SELECT archive_blob, encoding FROM session_transcript_archives LIMIT 0")
        known = {row[0] for row in database.execute("SELECT session_id FROM session_windows")}
        return bool(known & session_ids) or not session_ids
    return False


def has_transcripts(agent_folder: Path) -> bool:
    return (agent_folder / _DATABASE).exists() or any(agent_folder.glob("sessions/*.jsonl*"))


class SessionFiles:
    """One agent's transcripts."""

    def __init__(self, agent_folder: Path, *, in_sqlite: bool, is_live: bool = True) -> None:
        self._folder = agent_folder
        self._read = partial(_read_sqlite, is_live=is_live) if in_sqlite else _read_jsonl
        self.sources: set[str] = set()  # Every transcript that exists, once `read_changed` has begun.
        self.changed_count = 0

    def read_changed(self, since_ms: float, find_bookmark: FindBookmark) -> Iterator[StoredSession]:
        """Yield what is new in each session, oldest first, so that a fork comes after the session that it copied."""

        def has_changed(session: StoredSession) -> bool:
            self.sources.add(session.source)
            known = find_bookmark(session.source)
            is_new = session.updated_at >= since_ms and (not known or known.version != session.bookmark.version)
            self.changed_count += is_new
            return is_new

        return self._read(self._folder, has_changed, find_bookmark)


def _read_sqlite(
    agent_folder: Path, is_wanted: Callable[[StoredSession], bool], find_bookmark: FindBookmark, *, is_live: bool
) -> Iterator[StoredSession]:
    listing = """
        SELECT session_key, session_id, NULL, created_at, max(updated_at, coalesce(transcript_updated_at, 0)),
            (SELECT max(seq) FROM transcript_events e WHERE e.session_id = w.session_id) FROM session_windows w
        UNION ALL SELECT session_key, session_id, generation, created_at, created_at, 0 FROM session_transcript_archives
        ORDER BY 4"""
    with closing(_connect(agent_folder, is_live=is_live)) as database:
        changed = []
        for key, session_id, archive, _, updated_at, last in database.execute(listing).fetchall():
            source, version = f"{session_id}/{archive}" if archive else session_id, f"{updated_at}/{last}"
            session = StoredSession(key, session_id, source=source, updated_at=updated_at, bookmark=Bookmark(version))
            changed += [(session, archive)] if is_wanted(session) else []
        changed.reverse()
        while changed:  # Each session is let go once it has been yielded.
            session, archive = changed.pop()
            try:
                if archive:
                    _add_rows(session, enumerate(_read_archive(database, session.id, archive)))
                else:
                    _add_new_rows(session, partial(_read_events, database, session.id), find_bookmark(session.source))
                    _add_entry(session, database)
                    _add_trajectory(session, database)
            except _READ_ERRORS:
                session.damaged = True
            yield session


def _decompress(blob: bytes) -> io.BufferedReader:
    return io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(blob, read_across_frames=True))


def _read_events(database: sqlite3.Connection, session_id: str, position: int) -> _Lines:
    query = """
        SELECT seq, CAST(event_json AS BLOB), event_zstd FROM transcript_events
        WHERE session_id = ? AND seq >= ? ORDER BY seq"""
    rows = database.execute(query, (session_id, position))
    return ((seq, plain or _decompress(packed).read()) for seq, plain, packed in rows)


def _read_archive(database: sqlite3.Connection, session_id: str, generation: str) -> Iterable[bytes]:
    query = "SELECT archive_blob, encoding FROM session_transcript_archives WHERE session_id = ? AND generation = ?"
    blob, encoding = database.execute(query, (session_id, generation)).fetchone() or (b"", "")
    return _decompress(blob) if encoding == "zstd" else io.BytesIO(blob)


def _add_entry(session: StoredSession, database: sqlite3.Connection) -> None:
    query = "SELECT label, json_extract(entry_json, '$.memoryFlush') FROM session_nodes WHERE session_key = ?"
    with suppress(sqlite3.OperationalError):
        for label, flush in database.execute(query, (session.key,)).fetchall():
            session.label, session.saves_memories = label or "", flush is not None


def _add_trajectory(session: StoredSession, database: sqlite3.Connection) -> None:
    """Add the attempts and the tools' times from the trajectory, which the user may have turned off."""
    query = """
        SELECT json_remove(event_json, '$.data.messagesSnapshot', '$.data.messages', '$.data.systemPrompt',
            '$.data.result', '$.data.args')
        FROM trajectory_runtime_events WHERE session_id = ? AND created_at >= ? AND json_extract(event_json, '$.type')
            IN ('prompt.submitted', 'model.completed', 'tool.call', 'tool.result') ORDER BY seq"""
    since = get_count(session.rows[0], "timestamp") if session.rows and session.first_position else 0
    began, tools = None, dict[str, ToolUse]()
    with suppress(sqlite3.OperationalError):
        for event in (get_dict(json.loads(text)) for (text,) in database.execute(query, (session.id, since))):
            at, call_id = parse_iso_timestamp(event, "ts"), get_string(event, "data", "toolCallId")
            if event["type"] == "prompt.submitted":
                began = at
            elif event["type"] == "tool.call":
                tools[call_id] = ToolUse("", started=at, call_id=call_id)
                session.tool_runs.append(tools[call_id])
            elif event["type"] == "tool.result":
                tools.pop(call_id, ToolUse("")).ended = at
            elif began and at:
                session.attempts.append(TurnAttempt(began, _decode_attempt_end(at, event)))
                began = None


def _decode_attempt_end(at: float, event: Json) -> Lifecycle:
    data = get_dict(event, "data")
    fault = "timed out" if data.get("timedOut") else "error" if data.get("stopReason") == "error" else ""
    return Lifecycle(
        at,
        "finishing",
        error=get_string(data, "promptError") or fault,
        model=get_model_ref(event, "modelId"),
        aborted=bool(data.get("aborted")),
        usage=decode_usage(get_dict(data, "usage")),
    )


def read_submitted_prompts(agent_folder: Path, session_id: str, *, in_sqlite: bool) -> list[tuple[float, str]]:
    """Return what the model was sent at the start of each turn, and when, as far as the trajectory has kept it."""
    query = """
        SELECT json_remove(event_json, '$.data.messages', '$.data.systemPrompt') FROM trajectory_runtime_events
        WHERE session_id = ? AND json_extract(event_json, '$.type') = 'prompt.submitted' ORDER BY seq"""
    events: list[Json] = []
    with suppress(*_READ_ERRORS):
        if in_sqlite:
            with closing(_connect(agent_folder, is_live=False)) as database:
                events += (get_dict(json.loads(text)) for (text,) in database.execute(query, (session_id,)))
        else:
            lines = _read_lines(agent_folder / "sessions" / f"{session_id}.trajectory.jsonl", 0)
            events += (get_dict(json.loads(line)) for _, line in lines if b'"prompt.submitted"' in line[:2000])
    return [(parse_iso_timestamp(event, "ts") or 0, get_string(event, "data", "prompt")) for event in events]


def _read_jsonl(
    agent_folder: Path, is_wanted: Callable[[StoredSession], bool], find_bookmark: FindBookmark
) -> Iterator[StoredSession]:
    folder = agent_folder / "sessions"
    listed = {
        Path(get_string(entry, "sessionFile")).name or f"{get_string(entry, 'sessionId')}.jsonl": (key, get_dict(entry))
        for key, entry in reading.read_object_or_empty(folder / "sessions.json").items()
    }
    changed = []
    for path in folder.glob("*.jsonl*"):
        with suppress(OSError):
            if not (name := _TRANSCRIPT.fullmatch(path.name)):
                continue
            stat, (key, entry) = path.stat(), listed.pop(path.name, ("", {}))
            session = StoredSession(key, get_string(entry, "sessionId") or name["id"], label=get_string(entry, "label"))
            session.source, session.updated_at = path.name, stat.st_mtime * 1000
            session.bookmark = Bookmark(f"{stat.st_mtime_ns}/{stat.st_size}")
            if is_wanted(session):
                with path.open("rb") as file:
                    began = re.search(rb'"timestamp": ?"([^"]+)"', file.readline(4096))
                changed.append((began[1] if began else b"", path, session))
    changed.sort(key=lambda found: found[:2], reverse=True)
    while changed:
        _, path, session = changed.pop()
        try:
            _add_new_rows(session, partial(_read_lines, path), find_bookmark(session.source))
        except OSError:
            session.damaged = True
        yield session
    for file_name, (key, entry) in listed.items():  # Their transcripts are gone.
        lost = StoredSession(key, get_string(entry, "sessionId"), damaged=True, source=file_name)
        lost.updated_at = get_count(entry, "updatedAt")
        if get_count(entry, "totalTokens") and is_wanted(lost):
            yield lost


def _read_lines(path: Path, position: int) -> _Lines:
    with path.open("rb") as file:
        file.seek(position)
        for line in file:
            yield position, line
            position += len(line)


def _add_new_rows(session: StoredSession, read_from: Callable[[int], _Lines], known: Bookmark | None) -> None:
    """Add the rows from the bookmark on. Read them all if the transcript was rewritten, or to size a compaction."""
    if known and known.position and zlib.crc32(next(read_from(known.position), (0, b""))[1]) == known.checksum:
        _add_rows(session, chain(islice(read_from(0), 1), read_from(known.position)))  # The header has the workspace.
        if not any(row["__openclaw"].get("kind") == "compaction" for row in session.rows):
            session.first_position = known.position
            if not session.bookmark.position:
                session.bookmark = replace(known, version=session.bookmark.version)
            return
        session.rows.clear()
    _add_rows(session, read_from(0))


def _add_rows(session: StoredSession, lines: Iterable[tuple[int, bytes]]) -> None:
    """Add the transcript's rows, skipping lines that are not JSON as OpenClaw does. With only those, it is damaged."""
    unreadable = False
    # A compaction may name an entry that is no row as the first that it kept. The row after it is then taken.
    row_numbers: dict[str, int] = {}
    openings: list[tuple[int, Bookmark]] = []
    for position, line in lines:
        try:
            entry = get_dict(json.loads(line))
        except (ValueError, RecursionError):
            unreadable |= bool(line.strip())
            continue
        session.workspace = get_string(entry, "cwd") or session.workspace
        number = row_numbers.get(get_string(entry, "firstKeptEntryId"), len(session.rows))
        if number < len(session.rows):
            entry["firstKeptEntryId"] = session.rows[number]["__openclaw"]["id"]
        row_numbers[get_string(entry, "id") or "unnamed"] = len(session.rows)
        if row := _convert_entry(entry):
            if row.get("role") == "user":
                openings.append((len(session.rows), Bookmark(session.bookmark.version, position, zlib.crc32(line))))
            session.rows.append(row)
    session.damaged = unreadable and not session.rows
    has_settled_turns = len(openings) > _REREAD_TURNS
    session.settled_rows, session.bookmark = (
        openings[-_REREAD_TURNS] if has_settled_turns else (0, Bookmark(session.bookmark.version))
    )


def list_running_sessions(agent_folder: Path) -> dict[str, Json]:
    """Return the entries, by key, that are marked as running. The mark outlives a gateway that crashed."""
    if not (agent_folder / _DATABASE).exists() or (agent_folder / "sessions" / "sessions.json").exists():
        entries = reading.read_object_or_empty(agent_folder / "sessions" / "sessions.json")
        return {key: entry for key, entry in entries.items() if get_string(entry, "status") == "running"}
    with suppress(*_READ_ERRORS), closing(_connect(agent_folder, wait_s=0.2)) as database:
        rows = database.execute("SELECT session_key, entry_json FROM session_nodes WHERE status = 'running'")
        return {key: get_dict(json.loads(text)) for key, text in rows}
    return {}


def _convert_entry(entry: Json) -> Json | None:
    """Convert a transcript's entry to the form that `sessions.get` gives."""
    kind, at = entry.get("type"), parse_iso_timestamp(entry, "timestamp")
    metadata = {"id": entry.get("id"), "recordTimestampMs": at}
    if kind == "message":
        message = get_dict(entry, "message")
        return {"timestamp": at, **message, "__openclaw": get_dict(message, "__openclaw") | metadata}
    if kind == "custom_message":
        return entry | {"role": "custom", "timestamp": at, "__openclaw": metadata}
    if kind in ("compaction", "reset"):
        metadata |= {"kind": kind, "keptFrom": entry.get("firstKeptEntryId")}
        return {"role": "system", "content": get_string(entry, "summary"), "timestamp": at, "__openclaw": metadata}
    return None
