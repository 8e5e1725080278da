"""Read sessions from the gateway's own files, without writing to them.

They hold what its RPC leaves out: a scheduled job's earlier runs, deleted sessions, and attempts that failed.
"""

import io
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import zstandard

from ...core import reading
from ...core.json_access import Json, get_count, get_dict, get_string
from ..events.messages import decode_usage, get_model_ref, parse_iso_timestamp
from ..events.past_turns import TurnAttempt
from ..events.stream import Lifecycle
from .stored_session import StoredSession

_DATABASE = Path("agent", "openclaw-agent.sqlite")
# A transcript file before 2026.8.1. A reset or a deletion renames it. A checkpoint is a copy, and does not match.
_TRANSCRIPT = re.compile(r"(?P<id>[\w-]+?)(-topic-[\w-]+)?\.jsonl(\.(reset|deleted)\.[\w.-]+)?")
_READ_ERRORS = (OSError, ValueError, sqlite3.Error, zstandard.ZstdError)


def _connect(agent_folder: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{(agent_folder / _DATABASE).as_uri()}?mode=ro", uri=True)


def has_sessions(agent_folder: Path, session_ids: set[str], *, in_sqlite: bool) -> bool:
    """Return whether the folder is this gateway's, in a known format: it has a session that the gateway lists."""
    if not in_sqlite:
        listed = reading.read_object_or_empty(agent_folder / "sessions" / "sessions.json")
        known = {get_string(entry, "sessionId") for entry in listed.values()}
        return bool(known & session_ids) or (not session_ids and (agent_folder / "sessions").is_dir())
    with suppress(*_READ_ERRORS), closing(_connect(agent_folder)) as database:
        database.execute("SELECT event_json, event_zstd FROM transcript_events LIMIT 0")
        database.execute("SELECT archive_blob, encoding FROM session_transcript_archives LIMIT 0")
        known = {row[0] for row in database.execute("SELECT session_id FROM session_windows")}
        return bool(known & session_ids) or not session_ids
    return False


def read_sqlite_sessions(agent_folder: Path, since_ms: float) -> Iterator[StoredSession]:
    """Yield the sessions, oldest first, so that a fork comes after the session that it copied."""
    listing = """
        SELECT session_key, session_id, NULL, created_at FROM session_windows
            WHERE max(updated_at, coalesce(transcript_updated_at, 0)) >= :since
        UNION ALL SELECT session_key, session_id, rowid, created_at FROM session_transcript_archives
            WHERE created_at >= :since
        ORDER BY 4"""
    with closing(_connect(agent_folder)) as database:
        for key, session_id, archive, _ in database.execute(listing, {"since": since_ms}).fetchall():
            session = StoredSession(key, session_id)
            try:
                _add_rows(session, _read_archive(database, archive) if archive else _read_events(database, session_id))
                session.attempts = _read_attempts(database, session_id)
            except _READ_ERRORS:
                session.damaged = True
            yield session


def _decompress(blob: bytes) -> io.BufferedReader:
    return io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(blob, read_across_frames=True))


def _read_events(database: sqlite3.Connection, session_id: str) -> Iterator[bytes]:
    query = "SELECT CAST(event_json AS BLOB), event_zstd FROM transcript_events WHERE session_id = ? ORDER BY seq"
    return (plain or _decompress(packed).read() for plain, packed in database.execute(query, (session_id,)))


def _read_archive(database: sqlite3.Connection, row: int) -> Iterable[bytes]:
    query = "SELECT archive_blob, encoding FROM session_transcript_archives WHERE rowid = ?"
    blob, encoding = database.execute(query, (row,)).fetchone() or (b"", "")
    return _decompress(blob) if encoding == "zstd" else io.BytesIO(blob)


def _read_attempts(database: sqlite3.Connection, session_id: str) -> list[TurnAttempt]:
    """Read the attempts from the trajectory, which the user may have turned off."""
    query = """
        SELECT json_remove(event_json, '$.data.messagesSnapshot', '$.data.messages', '$.data.systemPrompt')
        FROM trajectory_runtime_events WHERE session_id = ?
            AND json_extract(event_json, '$.type') IN ('prompt.submitted', 'model.completed') ORDER BY seq"""
    attempts, began = [], None
    with suppress(sqlite3.OperationalError):
        for event in (get_dict(json.loads(text)) for (text,) in database.execute(query, (session_id,))):
            at, data = parse_iso_timestamp(event, "ts"), get_dict(event, "data")
            if event["type"] == "prompt.submitted":
                began = at
            elif began and at:
                failed = data.get("stopReason") == "error" or data.get("timedOut")
                error = get_string(data, "promptError") or (
                    "timed out" if data.get("timedOut") else "error" if failed else ""
                )
                model, usage = get_model_ref(event, "modelId"), decode_usage(get_dict(data, "usage"))
                ended = Lifecycle(
                    at, "finishing", error=error, model=model, aborted=bool(data.get("aborted")), usage=usage
                )
                attempts.append(TurnAttempt(began, ended))
                began = None
    return attempts


def read_jsonl_sessions(agent_folder: Path, since_ms: float) -> Iterator[StoredSession]:
    """Yield the sessions, oldest first as far as the files say."""
    folder = agent_folder / "sessions"
    listed = {
        Path(get_string(entry, "sessionFile")).name or f"{get_string(entry, 'sessionId')}.jsonl": (key, get_dict(entry))
        for key, entry in reading.read_object_or_empty(folder / "sessions.json").items()
    }
    found = []
    for path in folder.glob("*.jsonl*"):
        with suppress(OSError):
            if (name := _TRANSCRIPT.fullmatch(path.name)) and path.stat().st_mtime * 1000 >= since_ms:
                with path.open("rb") as file:
                    began = re.search(rb'"timestamp": ?"([^"]+)"', file.readline(4096))
                found.append((began[1] if began else b"", path, name["id"]))
    for _, path, session_id in sorted(found):
        key, entry = listed.pop(path.name, ("", {}))
        session = StoredSession(key, get_string(entry, "sessionId") or session_id, label=get_string(entry, "label"))
        try:
            with path.open("rb") as file:
                _add_rows(session, file)
        except OSError:
            session.damaged = True
        yield session
    for key, entry in listed.values():  # Their transcripts are gone.
        if get_count(entry, "totalTokens") and get_count(entry, "updatedAt") >= since_ms:
            yield StoredSession(key, get_string(entry, "sessionId"), damaged=True)


def _add_rows(session: StoredSession, lines: Iterable[bytes]) -> None:
    """Add the transcript's rows, skipping lines that are not JSON as OpenClaw does. With only those, it is damaged."""
    unreadable = False
    # A compaction may name an entry that is no row as the first that it kept. The row after it is then taken.
    row_numbers: dict[str, int] = {}
    for line in filter(bytes.strip, lines):
        try:
            entry = get_dict(json.loads(line))
        except (ValueError, RecursionError):
            unreadable = True
            continue
        session.workspace = get_string(entry, "cwd") or session.workspace
        number = row_numbers.get(get_string(entry, "firstKeptEntryId"), len(session.rows))
        if number < len(session.rows):
            entry["firstKeptEntryId"] = session.rows[number]["__openclaw"]["id"]
        row_numbers[get_string(entry, "id") or "unnamed"] = len(session.rows)
        if row := _convert_entry(entry):
            session.rows.append(row)
    session.damaged = unreadable and not session.rows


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
