"""Against a gateway that lets only a run's owner abort it, as 2026.7.1-2 does."""

import asyncio

import pytest

from profiler.openclaw.rpc import sessions
from profiler.openclaw.rpc.client import RpcError

KEY = "agent:main:subagent:1"
TASKS = [
    {"id": "its record as a run", "runtime": "cli", "childSessionKey": KEY},
    {"id": "another subagent", "runtime": "subagent", "childSessionKey": "agent:main:subagent:2"},
    {"id": "the test", "runtime": "subagent", "childSessionKey": KEY},
]


class Gateway:
    def __init__(self, *, obeys):
        self.cancelled, self._obeys = [], obeys

    async def call(self, method, params, timeout_s):
        if method == "sessions.abort":
            raise RpcError(method, {"code": "INVALID_REQUEST", "message": "unauthorized"})
        if method == "tasks.cancel":
            self.cancelled.append(params["taskId"])
        is_running = not (self._obeys and self.cancelled)
        return {"tasks": TASKS, "cancelled": True, "sessions": [{"key": KEY, "hasActiveRun": is_running}]}


def test_only_the_subagents_own_task_is_cancelled():
    gateway = Gateway(obeys=True)
    asyncio.run(sessions.stop_subagent(gateway, KEY))
    assert gateway.cancelled == ["the test"]


def test_a_run_that_outlives_its_cancelled_task_has_not_been_stopped(monkeypatch):
    monkeypatch.setattr(sessions, "_CANCEL_WAIT_S", 0)
    with pytest.raises(RpcError):
        asyncio.run(sessions.stop_subagent(Gateway(obeys=False), KEY))
