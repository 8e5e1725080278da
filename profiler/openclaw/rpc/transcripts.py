"""Fetch a session's transcript, with what its runtime and the gateway's log keep elsewhere."""

from ...core.json_access import Json, get_dicts, get_strings
from ..events import claude_log
from ..events.adapters import choose_adapter
from ..events.messages import CLAUDE_CODE, decode_messages
from ..events.turn_builder import Transcript
from .client import Connection

_MAX_MESSAGES = 20_000
_MAX_HISTORY_MESSAGES = 1000


async def fetch_rows(connection: Connection, key: str, *, needed: bool = False) -> list[Json]:
    """Fetch a session's messages. A turn that failed early may have none, so a refusal raises only if `needed`.

    For a turn that finished, a refusal is not the model's fault, and must not look like an empty reply.
    """
    request = connection.call if needed else connection.call_or_empty
    return get_dicts(await request("sessions.get", {"key": key, "limit": _MAX_MESSAGES}), "messages")


async def load_transcript(connection: Connection, key: str, stored: list[Json], runtime: str) -> Transcript:
    """Build the transcript, adding Claude Code's log where it ran the turn.

    Only the chat history names Claude Code's session. It also has the tool calls, in case the log cannot be read.
    """
    if choose_adapter(decode_messages(stored), runtime).name != CLAUDE_CODE:
        return Transcript(stored, connection.release, runtime)
    history = get_dicts(
        await connection.call_or_empty("chat.history", {"sessionKey": key, "limit": _MAX_HISTORY_MESSAGES}), "messages"
    )
    messages = decode_messages(history)
    log = claude_log.read({m.runtime_session for m in messages} - {""}, connection.endpoint.config.env)
    if not log.calls:
        imported = [row for row, message in zip(history, messages, strict=True) if message.requests]
        stored = sorted(stored + imported, key=lambda row: row.get("timestamp") or 0)
    return Transcript(stored, connection.release, runtime, log)


async def fetch_log_lines(connection: Connection) -> list[str]:
    """Fetch the end of today's log. It can hold private text, so only timings may be kept from it."""
    return get_strings(await connection.call_or_empty("logs.tail", {"limit": 5000, "maxBytes": 1_000_000}), "lines")
