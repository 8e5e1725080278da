"""Whether a test counts as stopped when the gateway does not confirm it."""

import asyncio
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from profiler.core.errors import Unavailable
from profiler.openclaw.events.stream import Lifecycle
from profiler.openclaw.events.trace import Trace
from profiler.openclaw.rpc import client, sessions
from profiler.openclaw.rpc.recorder import Recorder
from profiler.speed.agent_driver import AgentDriver
from profiler.speed.plan import BenchmarkPlan

KEY = "agent:main:subagent:1"


@pytest.mark.parametrize("has_ended", [True, False])
def test_a_runs_last_event_counts_for_more_than_the_gateways_list(monkeypatch, has_ended):
    driver, recorder = AgentDriver(None, BenchmarkPlan()), Recorder(SimpleNamespace(endpoint=None), len)
    driver._recorder, trace = recorder, recorder.watch(Trace(KEY))

    async def stop_unconfirmed(connection, key):
        if has_ended:
            trace.add(Lifecycle(1000, "end", aborted=True))
        raise Unavailable("gateway_refused")

    monkeypatch.setattr(client, "connect", lambda endpoint, role: nullcontext())
    monkeypatch.setattr(sessions, "stop_subagent", stop_unconfirmed)
    with nullcontext() if has_ended else pytest.raises(Unavailable, match="cannot_abort"):
        asyncio.run(driver.stop_turn(KEY))
    assert driver.unstopped_sessions == (set() if has_ended else {KEY})
