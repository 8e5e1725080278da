"""Start turns from outside any agent, stop them, and remove their sessions."""

import asyncio
import re
import time
import uuid
from contextlib import suppress

from ...core.errors import BadInput, ClawprofError
from ...core.json_access import Json, get_dict, get_dicts, get_number, get_string
from ...core.turn import ModelCall, Turn
from ..benchmark_marks import BENCHMARK_LABEL, LABEL_PREFIX
from ..events.messages import get_model_ref
from ..events.trace import Trace
from ..events.turn_builder import Observation
from .client import Connection, RpcError
from .recorder import Recorder
from .turn_request import TurnRequest

_BAD_OVERRIDE = re.compile(r"thinking level|unknown model|model override", re.IGNORECASE)
# After its last event, a turn still writes to its transcript and stores its session.
_SETTLE_S = 10
_CANCEL_WAIT_S = 30


async def abort_session(connection: Connection, key: str) -> None:
    await connection.call("sessions.abort", {"key": key}, timeout_s=15)


async def stop_subagent(connection: Connection, key: str) -> None:
    """Stop a subagent that an agent spawned, with no more than write access.

    Older releases let only an admin, or the connection that began a run, abort it. They offer `tasks.cancel` instead.
    """
    try:
        await abort_session(connection, key)
    except RpcError:
        if not await _cancel_subagent(connection, key):
            raise


async def _cancel_subagent(connection: Connection, key: str) -> bool:
    """Cancel the subagent's task, and return whether its run ended. A task can count as cancelled while it runs on."""
    listed = await connection.call("tasks.list", {"sessionKey": key, "status": ["queued", "running"]}, 15)
    for task in get_dicts(listed, "tasks"):
        if (task.get("runtime"), task.get("childSessionKey")) == ("subagent", key):
            await connection.call("tasks.cancel", {"taskId": get_string(task, "id")}, 15)
    return await wait_for_run_end(connection, key, _CANCEL_WAIT_S)


async def wait_for_run_end(connection: Connection, key: str, timeout_s: float) -> bool:
    """Wait until the session has no active run, and return False if it still has one after `timeout_s`."""
    deadline = time.monotonic() + timeout_s
    while await _is_running(connection, key, timeout_s):
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(0.2)
    return True


async def _is_running(connection: Connection, key: str, timeout_s: float) -> bool:
    listed = await connection.call("sessions.list", {"search": key}, timeout_s)
    return any(row.get("key") == key and row.get("hasActiveRun") for row in get_dicts(listed, "sessions"))


class Sessions:
    def __init__(self, recorder: Recorder, agent: str) -> None:
        self._recorder, self._connection, self._agent = recorder, recorder.connection, agent
        self._keys: set[str] = set()
        self._last_chat = Trace("")

    async def run(self, request: TurnRequest) -> Observation:
        name = request.label if request.ordinary else f"subagent:{uuid.uuid4()}"
        trace = Trace(f"agent:{self._agent}:{name}")
        if request.bare and self._connection.release.hides_bare_runs:
            return await self._run_without_events(request, trace.key)
        if request.follows:
            await self._connection.wait_for_turns(_SETTLE_S)
            trace = Trace(self._last_chat.key, since=self._last_chat.latest_at or 0)
        if request.ordinary:
            self._last_chat = trace
        return await self._run_watched(request, self._recorder.watch(trace))

    async def _run_without_events(self, request: TurnRequest, key: str) -> Observation:
        """Run a turn that sends no events. Only its start and end are known, so the call includes OpenClaw's time."""
        run_id, timeout_s = str(uuid.uuid4()), request.timeout_s
        answer: Json = {}
        await self._connection.call(
            "agent", request.build_agent_params() | {"sessionKey": key, "idempotencyKey": run_id}
        )
        try:
            wait = {"runId": run_id, "timeoutMs": round(timeout_s * 1000)}
            answer = await self._connection.call("agent.wait", wait, timeout_s + 60)
        finally:
            if answer.get("status") not in ("ok", "error"):
                with suppress(ClawprofError):
                    await self._connection.call("sessions.abort", {"key": key, "runId": run_id}, timeout_s=15)
        started, ended = get_number(answer, "startedAt"), get_number(answer, "endedAt")
        if answer.get("status") == "timeout":
            return Observation(Turn(outcome="timeout", end_ms=timeout_s * 1000))
        if answer.get("status") != "ok" or started is None or ended is None:
            return Observation(Turn(outcome="error", error="other", end_ms=(ended or 0) - (started or ended or 0)))
        call = ModelCall(
            model=get_model_ref(get_dict(answer, "terminalReceipt", "effective")), start_ms=0, end_ms=ended - started
        )
        return Observation(Turn(outcome="ok", end_ms=call.end_ms, calls=[call], marks=["unsplit"]))

    async def _run_watched(self, request: TurnRequest, trace: Trace) -> Observation:
        key, run_id = trace.key, str(uuid.uuid4())
        self._keys.add(key)
        failures: list[str] = []
        watcher, has_override = None, request.model or request.thinking
        try:
            await self._connection.call(
                "agent", request.build_agent_params() | {"sessionKey": key, "idempotencyKey": run_id}
            )
            watcher = asyncio.create_task(self._watch_for_failure(run_id, request.timeout_s, failures))
            observation = await self._recorder.wait_for_turn(trace, request.timeout_s, lambda: "".join(failures))
            # OpenClaw accepts any model or level, and refuses a wrong one only as the run begins.
            error_text = "".join(failures) or (trace.end_event.error if trace.end_event else "")
            if has_override and not observation.turn.calls and _BAD_OVERRIDE.search(error_text):
                raise BadInput("turn_refused", reason=error_text[:300])
            return observation
        except RpcError as refusal:
            if refusal.code == "INVALID_REQUEST" and has_override:
                raise BadInput("turn_refused", reason=refusal.reason[:300]) from None
            raise
        finally:
            if watcher:
                watcher.cancel()
            if trace.end_event is None:
                with suppress(ClawprofError):
                    await abort_session(self._connection, key)

    async def _watch_for_failure(self, run_id: str, timeout_s: float, failures: list[str]) -> None:
        """Record a run's failure, since a run that fails before its first model call may send no event at all."""
        with suppress(ClawprofError):
            params = {"runId": run_id, "timeoutMs": round(timeout_s * 1000)}
            answer = await self._connection.call("agent.wait", params, timeout_s + 60)
            if answer.get("status") == "error":
                failures.append(get_string(answer, "error") or "error")
                self._recorder.wake()

    async def remove_all(self) -> bool:
        """Remove this run's sessions and any that earlier runs left. Return False if some remain."""
        # Archiving takes 2026.9.6 a second for each session, and only moves the transcript into a file.
        archive = not self._connection.release.stores_in_sqlite
        try:
            await self._connection.wait_for_turns(
                _SETTLE_S
            )  # Otherwise the last turn would recreate its deleted session.
            listed = await self._connection.call("sessions.list", {"search": LABEL_PREFIX, "limit": 200}, 20)
            own_keys = {
                get_string(row, "key")
                for row in get_dicts(listed, "sessions")
                if BENCHMARK_LABEL.fullmatch(get_string(row, "label"))
            }
            outcomes = await asyncio.gather(
                *(
                    self._connection.call("sessions.delete", {"key": key, "deleteTranscript": archive})
                    for key in own_keys | self._keys
                ),
                return_exceptions=True,
            )
        except ClawprofError:
            return False
        return not any(isinstance(outcome, BaseException) for outcome in outcomes)
