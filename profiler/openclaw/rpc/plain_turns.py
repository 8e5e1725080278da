"""Run turns on a private gateway without following their events, as a chat's user or as a subagent."""

import uuid

from ...core.json_access import Json, get_string
from .client import Connection


def make_chat_key(agent: str) -> str:
    return f"agent:{agent}:chat-{uuid.uuid4().hex[:8]}"


def make_subagent_key(agent: str) -> str:
    return f"agent:{agent}:subagent:{uuid.uuid4()}"


async def run_turn(connection: Connection, key: str, message: str, timeout_s: float, *, light: bool = False) -> str:
    """Run a turn to its end, and return its error, which is empty if it succeeded."""
    run_id = str(uuid.uuid4())
    params: Json = {"message": message, "sessionKey": key, "idempotencyKey": run_id}
    if ":subagent:" in key:
        context = {"bootstrapContextMode": "lightweight"} if light else {}
        await connection.call("agent", params | {"deliver": False, "lane": "subagent"} | context)
    else:  # Unlike `agent`, this passes through the hooks that a chat's message meets.
        await connection.call("chat.send", params)
    wait = {"runId": run_id, "timeoutMs": round(timeout_s * 1000)}
    answer = await connection.call("agent.wait", wait, timeout_s + 60)
    return "" if answer.get("status") == "ok" else get_string(answer, "error") or get_string(answer, "status")


async def delete_session(connection: Connection, key: str) -> None:
    await connection.call_or_empty("sessions.delete", {"key": key, "deleteTranscript": False})
