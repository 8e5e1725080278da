"""Run timed turns on a copy whose model is an instant mock."""

import asyncio
import logging
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

import psutil

from ...core import writing
from ...core.errors import Unavailable
from ...openclaw.clone import gateway_copy, mock_route, user_programs
from ...openclaw.clone.gateway_copy import GatewayCopy
from ...openclaw.clone.plugin_trace import SERVER_VARIABLE, PluginTrace, TracedCall
from ...openclaw.clone.source_setup import SourceSetup
from ...openclaw.rpc import client, plain_turns, sessions
from ...openclaw.rpc.identity import DRIVER
from ...simulator.behaviour import Behaviour
from ...simulator.chat import Reply, Request, reply_with_tool_call
from ...simulator.server import Simulator

_log = logging.getLogger(__name__)

# The first turn of a chat, a later one, and a subagent that calls one tool. A `light` subagent has no workspace files.
TurnKind = Literal["new_chat", "reply", "subagent", "light"]
TIMED_KINDS: tuple[TurnKind, ...] = ("reply", "new_chat", "subagent")
_TURN_TIMEOUT_S = 150
_TOOL_TASK, _TOOL_FILE = "Read the file", "clawprof-note.txt"
# Another call in a turn, such as one for a chat's title, has a much smaller prompt than the agent's own.
_OWN_CALL_SHARE = 0.8
_IDLE_POLL_S, _IDLE_CPU_S, _IDLE_WAIT_S = 0.05, 0.015, 1


@dataclass(frozen=True)
class MockTurn:
    """Times are Unix milliseconds."""

    kind: TurnKind
    session: str
    marker: str  # A word that only this turn's message has.
    sent_at: float
    requested_at: float
    last_requested_at: float
    ended_at: float
    request: Request = field(repr=False)
    traced: list[TracedCall] = field(repr=False)
    side_calls: int  # The calls to the model that came before the agent's own, as a memory plugin may make.

    @property
    def prep_ms(self) -> float:
        return self.requested_at - self.sent_at

    @property
    def finish_ms(self) -> float:
        return self.ended_at - self.last_requested_at

    @property
    def total_ms(self) -> float:
        return self.ended_at - self.sent_at

    def sum_traced_ms(self, owner: str | None = None, hook: str | None = None, *, is_later: bool = False) -> float:
        """Return for how much of the preparation some traced call was running: any, or one of this owner and hook.

        With `is_later`, look at the rest of the turn instead.
        """
        since, until = (self.requested_at, self.ended_at) if is_later else (self.sent_at, self.requested_at)
        chosen = (call for call in self.traced if owner in (None, call.owner) and hook in (None, call.hook))
        total, reached = 0.0, since
        for call in sorted(chosen, key=lambda call: call.at):
            if call.at >= since:
                end = min(call.waited_until or until, until)
                total, reached = total + max(end - max(call.at, reached), 0), max(end, reached)
        return total


class MockGateway:
    def __init__(self, copy: GatewayCopy, connection: client.Connection, model: Simulator, trace: PluginTrace) -> None:
        self.copy, self.connection, self._model, self.trace = copy, connection, model, trace
        self.turns: list[MockTurn] = []
        self.memory_mb: list[float] = []  # After each turn.
        self.chat_key = ""
        self.tool_owners: dict[str, str] = {}  # The plugin of each tool that one registered.
        self._tool_file = copy.workspace / _TOOL_FILE
        writing.write_atomically(self._tool_file, "A note.\n")
        model.behaviour.script = self._answer

    def _answer(self, request: Request) -> Reply:
        if request.match(_TOOL_TASK) and not request.get_texts("tool"):
            return reply_with_tool_call("read", path=str(self._tool_file))
        return Reply("OK")

    def select_turns(self, kind: TurnKind) -> list[MockTurn]:
        return [turn for turn in self.turns if turn.kind == kind]

    async def open_chat(self) -> None:
        """Begin the chat that every `reply` continues."""
        self.chat_key = plain_turns.make_chat_key(self.copy.setup.agent)
        await self._run_in_session("new_chat", self.chat_key)

    def _is_chat_long(self) -> bool:
        """A plugin may add so much to each turn that the chat would be compacted, which is not what is measured."""
        first, *replies = (turn for turn in self.turns if turn.session == self.chat_key)
        return len(replies) >= 2 and len(replies[-1].request.prompt) > 1.5 * len(first.request.prompt)

    async def warm_up(self) -> None:
        """Run each kind of turn. A gateway's first turns load code for many seconds, so no timing of theirs counts."""
        await self.open_chat()
        for kind in ("subagent", "light", "light", "reply"):
            await self.run_turn(kind)

    async def run_turn(self, kind: TurnKind) -> MockTurn:
        if kind == "reply":
            if self._is_chat_long():
                await self.open_chat()
            return await self._run_in_session(kind, self.chat_key)
        agent, before = self.copy.setup.agent, set(self.copy.list_processes())
        key = plain_turns.make_chat_key(agent) if kind == "new_chat" else plain_turns.make_subagent_key(agent)
        turn = await self._run_in_session(kind, key)
        # OpenClaw would keep each session's MCP servers and Claude Code process for ten minutes.
        if user_programs.list_mcp_servers(self.copy.setup):
            await plain_turns.delete_session(self.connection, key)
        for process in set(self.copy.list_processes()) - before:
            with suppress(psutil.Error):
                if "--session-id" in process.cmdline() or SERVER_VARIABLE in process.environ():
                    process.terminate()
        await self._wait_until_idle()
        return turn

    async def _run_in_session(self, kind: TurnKind, key: str) -> MockTurn:
        marker = uuid.uuid4().hex[:8]
        message = f"{_TOOL_TASK if kind == 'subagent' else 'What do you remember of order'} {marker}?"
        self._model.served.clear()
        sent_at = time.time() * 1000
        error = await plain_turns.run_turn(self.connection, key, message, _TURN_TIMEOUT_S, light=kind == "light")
        ended_at = time.time() * 1000
        served = [call for call in self._model.served if marker in call.request.prompt]
        if not served:
            raise Unavailable("mock_not_called", reason=error[:300] or "–")
        if error:
            raise Unavailable("mock_turn_failed", reason=error[:300])
        largest = max(call.prompt_tokens for call in served)
        own = [call for call in served if call.prompt_tokens >= _OWN_CALL_SHARE * largest]
        side_calls = sum(call.arrived_at < own[0].arrived_at for call in self._model.served)
        # On 2026.5.22 a run stays active for seconds after its end, and the chat's next message would be queued.
        await sessions.wait_for_run_end(self.connection, key, _TURN_TIMEOUT_S)
        await self._wait_until_idle()
        self.memory_mb.append(self._read_memory_mb())
        traced = self.trace.read_calls()
        self.tool_owners |= {tool: call.owner for call in traced for tool in call.tools}
        times = (sent_at, own[0].arrived_at, own[-1].arrived_at, ended_at)
        self.turns.append(turn := MockTurn(kind, key, marker, *times, own[0].request, traced, side_calls))
        _log.debug("A %s turn on the mock took %.0f ms, of which %.0f to prepare", kind, turn.total_ms, turn.prep_ms)
        return turn

    def _read_cpu_s(self) -> float:
        total = 0.0
        for process in self.copy.list_processes():
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:2])
        return total

    async def _wait_until_idle(self) -> None:
        """A gateway works on after a turn has ended, which would slow the next one on either side."""
        deadline, used_s = time.monotonic() + _IDLE_WAIT_S, self._read_cpu_s()
        while time.monotonic() < deadline:
            await asyncio.sleep(_IDLE_POLL_S)
            earlier_s, used_s = used_s, self._read_cpu_s()
            if abs(used_s - earlier_s) < _IDLE_CPU_S:
                return

    def _read_memory_mb(self) -> float:
        total = 0
        for process in self.copy.list_processes():
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total / 2**20

    def find_replies_a_minute_apart(self) -> tuple[MockTurn, MockTurn] | None:
        """Return two successive replies between which the clock's minute changed, as it does in a real chat.

        A pair around midnight is passed over, since OpenClaw's own prompt has the date.
        """
        for earlier, later in reversed(list(pairwise(self.select_turns("reply")))):
            days = {time.localtime(at / 1000).tm_yday for at in (earlier.sent_at, later.ended_at)}
            is_apart = earlier.requested_at // 60_000 < later.sent_at // 60_000
            if is_apart and len(days) == 1 and earlier.session == later.session:
                return earlier, later
        return None

    async def run_replies_a_minute_apart(self) -> tuple[MockTurn, MockTurn]:
        while not (pair := self.find_replies_a_minute_apart()):
            next_minute_s = (self.select_turns("reply")[-1].requested_at // 60_000 + 1) * 60
            await asyncio.sleep(next_minute_s - time.time() + 0.05)
            await self.run_turn("reply")
        return pair


@asynccontextmanager
async def launch_copy(source: SourceSetup) -> AsyncIterator[tuple[GatewayCopy, Simulator]]:
    """Copy the set-up, and launch it against a mock of its own."""
    with (
        Simulator(Behaviour(tokens_per_s=1e6, first_token_s=0)) as model,
        gateway_copy.create_copy(replace(source, mock_url=model.url)) as copy,
    ):
        async with copy.launch():
            yield copy, model


async def connect(stack: AsyncExitStack, copy: GatewayCopy, model: Simulator) -> MockGateway:
    await copy.wait_until_ready()
    assert copy.trace is not None
    return MockGateway(copy, await stack.enter_async_context(client.connect(copy.endpoint, DRIVER)), model, copy.trace)


def create_idle_copy(source: SourceSetup) -> AbstractContextManager[GatewayCopy]:
    """Copy the set-up for OpenClaw's config commands, which need no key."""
    return gateway_copy.create_copy(replace(source, mock_url=mock_route.UNUSED_URL))
