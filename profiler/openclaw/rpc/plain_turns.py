"""Run turns on a private gateway without following their events, as a chat's user, a job or a subagent."""

import uuid

from ...core.json_access import Json, get_string
from .client import Connection


def make_chat_key(agent: str) -> str:
    return f"agent:{agent}:chat-{uuid.uuid4().hex[:8]}"


def make_subagent_key(agent: str) -> str:
    return f"agent:{agent}:subagent:{uuid.uuid4()}"


def make_job_key(agent: str) -> str:
    """A session with such a key gets the prompt and the tools of a scheduled job."""
    return f"agent:{agent}:cron:{uuid.uuid4()}"


async def _run(connection: Connection, method: str, params: Json, timeout_s: float) -> str:
    run_id = str(uuid.uuid4())
    await connection.call(method, params | {"idempotencyKey": run_id})
    wait = {"runId": run_id, "timeoutMs": round(timeout_s * 1000)}
    answer = await connection.call("agent.wait", wait, timeout_s + 60)
    return "" if answer.get("status") == "ok" else get_string(answer, "error") or get_string(answer, "status")


async def run_turn(connection: Connection, key: str, message: str, timeout_s: float, *, light: bool = False) -> str:
    """Run a turn to its end, and return its error, which is empty if it succeeded."""
    if ":subagent:" in key:
        return await run_without_channel(connection, key, message, timeout_s, light=light)
    # Unlike `agent`, this passes through the hooks that a chat's message meets.
    return await _run(connection, "chat.send", {"message": message, "sessionKey": key}, timeout_s)


async def run_without_channel(connection: Connection, key: str, message: str, timeout_s: float, *, light: bool) -> str:
    """Do as `run_turn`, with a prompt that has no text about a channel."""
    params: Json = {"message": message, "sessionKey": key, "deliver": False}
    params |= {"bootstrapContextMode": "lightweight"} if light else {}
    params |= {"lane": "subagent"} if ":subagent:" in key else {}
    params |= {"bootstrapContextRunKind": "cron"} if ":cron:" in key else {}
    return await _run(connection, "agent", params, timeout_s)


async def delete_session(connection: Connection, key: str) -> None:
    await connection.call_or_empty("sessions.delete", {"key": key, "deleteTranscript": False})
