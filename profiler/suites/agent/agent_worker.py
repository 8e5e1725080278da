"""One worker: a private gateway that is kept warm, and replaced whenever it might remember an attempt."""

import asyncio
import itertools
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from ...core import folders, writing
from ...core.errors import Unavailable
from ...core.json_access import Json, get_dicts, get_string, with_strings
from ...llm import tokenizer
from ...openclaw.config import config_file, mock_model
from ...openclaw.events import conversation
from ...openclaw.events.turn_builder import Observation
from ...openclaw.gateway import state_reset
from ...openclaw.gateway.private_gateway import PrivateGateway, temporary_home
from ...openclaw.releases import Release
from ...openclaw.rpc import client, transcripts
from ...openclaw.rpc.identity import DRIVER
from ...openclaw.rpc.recorder import Recorder
from ...openclaw.rpc.sessions import Sessions
from ...openclaw.rpc.turn_request import TurnRequest
from ...simulator.server import Simulator
from .. import attempt_totals
from ..metering import Allowance, Meter
from ..run_folder import AttemptFolder
from ..run_format import Attempt
from ..task import Snapshots, Task
from . import sandbox_selftest
from .credential_proxy import CredentialProxy
from .offline_web import OfflineWeb
from .sandbox.command_sandbox import ServiceFailed, cell
from .sandbox.layout import Mounts, SandboxLayout
from .sandbox.resource_limits import Resource

_REHEARSAL_TIMEOUT_S = 300


@dataclass(frozen=True)
class RunSettings:
    thinking: str | None
    timeout_multiplier: float
    offline: bool
    max_requests: int | None


@dataclass(frozen=True)
class WorkerContext:
    """What all the stations of a run share. Each gateway has a relay of its own, which hides the keys in `settings`."""

    furniture: Mounts
    snapshots: Snapshots
    settings: Json = field(repr=False)
    env: Json = field(repr=False)
    manner: RunSettings
    other_keys: Sequence[str] = field(repr=False)
    rehearsal_url: str
    turns: asyncio.Semaphore


@contextmanager
def equipped(
    furniture: Mounts,
    snapshots: Snapshots,
    settings: Json,
    env: Json,
    manner: RunSettings,
    other_keys: Sequence[str] = (),
) -> Iterator[WorkerContext]:
    with Simulator(sandbox_selftest.behaviour()) as model:
        turns = asyncio.Semaphore(manner.max_requests or sys.maxsize)
        yield WorkerContext(furniture, snapshots, settings, env, manner, other_keys, model.url, turns)


@dataclass
class _Conversation:
    """An attempt's turns so far."""

    turns: list[Observation] = field(default_factory=list)
    sessions: dict[str, list[Json]] = field(default_factory=dict)
    delegated: list[Json] = field(default_factory=list)  # The messages of its subagents.

    @property
    def tools(self) -> set[str]:
        return {tool.name for seen in self.turns for tool in seen.tools}


class AgentWorker:
    def __init__(self, equipment: WorkerContext) -> None:
        self._equipment = equipment
        self._running: AsyncExitStack | None = None
        self._corpus = OfflineWeb()
        self._exceeded: Resource | None = None
        self._numbers = itertools.count(1)

    async def close(self) -> None:
        running, self._running = self._running, None
        if running:
            await running.aclose()

    async def prepare(self, task: Task | None = None) -> None:
        files = task.files if task and state_reset.read_at_start(task.files) else {}
        if files:
            await self.close()
        if self._running:
            try:
                await self._connection.until(asyncio.get_running_loop().create_future(), 0)
                return
            except Unavailable:
                await self.close()
        self._running = AsyncExitStack()
        await self._start(self._running, files)

    async def _start(self, stack: AsyncExitStack, files: dict[str, str]) -> None:
        kit, home = self._equipment, stack.enter_context(temporary_home())
        installation = kit.furniture.installation
        self._room = room = SandboxLayout(home, kit.furniture)
        stack.callback(room.listener.close)
        kit.snapshots.lay_out(files, room.workspace)
        self._relay = relay = await stack.enter_async_context(CredentialProxy(kit.other_keys, kit.turns))
        command, env, paths = room.for_gateway(relay.authority.certificate)
        settings = config_file.merged(
            await relay.disguise(kit.settings), mock_model.settings(kit.settings, kit.rehearsal_url)
        )
        own = state_reset.settings(Release(installation.version), room.seen_workspace)
        if kit.manner.offline:
            settings = config_file.merged(settings, await self._corpus.settings(relay, settings))
            env["HTTP_PROXY"] = relay.env["HTTPS_PROXY"]  # Which serves no plain page.
        self._gateway = gateway = PrivateGateway(installation, config_file.merged(settings, paths), home, own)
        stack.push_async_callback(asyncio.to_thread, gateway.stop)
        self._env = gateway.env | env | await relay.disguise(kit.env) | relay.env | state_reset.ENV
        await asyncio.to_thread(gateway.start, command, self._env)
        self._connection = await stack.enter_async_context(client.connect(gateway.endpoint, DRIVER))
        self._recorder = Recorder(self._connection, tokenizer.by_bytes)
        await self._recorder.subscribe()
        self._sessions = Sessions(self._recorder, "main")
        if not files:
            room.clear()  # As after an attempt, so that the rehearsal meets whatever that does.
        async with cell(room, self._env, _REHEARSAL_TIMEOUT_S, self._on_exceeded, offline=True):
            message = sandbox_selftest.message(env["OPENCLAW_STATE_DIR"])
            seen = await self._sessions.run(
                TurnRequest(message, "rehearsal", _REHEARSAL_TIMEOUT_S, ordinary=True, model=mock_model.MODEL)
            )
        sandbox_selftest.verify(seen, installation.version)
        await self._forget(seen.key)
        room.clear()

    def _on_exceeded(self, resource: Resource) -> None:
        """The commands have been ended. The turn ends at its next request."""
        self._exceeded, self._relay.meter = resource, Meter(Allowance(0))

    async def _forget(self, key: str) -> None:
        await self._connection.call("sessions.delete", {"key": key, "deleteTranscript": False})
        state_reset.erase_transcripts(self._room.state)

    async def attempt(self, task: Task, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt:
        """Call `prepare` first. The attempt is on disk when this returns."""
        began, attempt = time.monotonic(), Attempt(task_id=task.id, sample=sample, status="ok", started_at=time.time())
        self._relay.meter = meter = Meter(allowance)
        talk, redact = await self._try(task, attempt), self._relay.redact
        self._relay.meter = Meter(Allowance(0))
        meter.conclude(attempt)
        if self._exceeded:  # It has had its try, as after a timeout.
            attempt.status, attempt.gradable = "error", True
            attempt.reason, attempt.detail = f"{self._exceeded}_limit", None
        if not await self._forgot(attempt, talk):
            attempt.gateway_replaced = True
            await asyncio.to_thread(self._gateway.stop)
        attempt.files_left_out = await asyncio.to_thread(self._collect, folder)
        if attempt.gateway_replaced:
            await self.close()
        messages = [*itertools.chain(*talk.sessions.values(), talk.delegated)]
        attempt_totals.add_up(attempt, [seen.turn for seen in talk.turns], messages)
        attempt.duration_s = round(time.monotonic() - began, 3)
        attempt.detail = attempt.detail and redact(attempt.detail)
        events = (event for session in talk.sessions.values() for event in conversation.events(session))
        folder.save(attempt, (with_strings(event, redact) for event in events))
        return attempt

    async def _try(self, task: Task, attempt: Attempt) -> _Conversation:
        talk, self._corpus.pages, self._exceeded = _Conversation(), task.pages, None
        timeout_s = task.timeout_s * self._equipment.manner.timeout_multiplier
        self._equipment.snapshots.lay_out(task.files, self._room.workspace)
        try:
            async with cell(self._room, self._env, timeout_s, self._on_exceeded, task.service, offline=task.offline):
                await self._converse(task, talk, time.monotonic() + timeout_s)
            attempt_totals.conclude(attempt, talk.turns[-1])
        except ServiceFailed as failure:
            attempt_totals.disqualify(attempt, "skipped", "service_failed", str(failure))
        except client.RpcError as refusal:
            attempt_totals.disqualify(attempt, "error", "gateway_refused", refusal.reason)
        except Unavailable:
            attempt_totals.disqualify(attempt, "error", "gateway_died")
        return talk

    async def _forgot(self, attempt: Attempt, talk: _Conversation) -> bool:
        """Whether the gateway is as it was before the attempt."""
        # After a failure a run may still be going, or the provider be in a cool-down.
        if attempt.status in ("error", "timeout") or any(call.failed for s in talk.turns for call in s.turn.calls):
            return False
        if state_reset.may_remember(talk.tools, (self._room.workspace, self._room.home)):
            return False
        try:
            for last in talk.turns[-1:]:
                await self._forget(last.key)
        except Unavailable:
            return False
        return True

    def _collect(self, folder: AttemptFolder) -> int:
        workspace = self._room.workspace
        with writing.writing_to(folder.path):
            workspace.chmod(0o700)
            with suppress(OSError):
                (workspace / state_reset.PLACEHOLDER).unlink()
            left_out = folders.copy(workspace, folder.workspace, self._relay.redact_bytes)
            self._room.clear()
        return left_out

    async def _converse(self, task: Task, talk: _Conversation, deadline: float) -> None:
        for message in task.messages:
            follows = bool(talk.turns) and not message.new_session
            if talk.turns and not follows:
                await self._forget(talk.turns[-1].key)
            name, left_s = f"chat-{next(self._numbers)}", max(deadline - time.monotonic(), 0)
            thinking = self._equipment.manner.thinking
            state_reset.keep_occupied(self._room.workspace)
            seen = await self._sessions.run(
                TurnRequest(message.text, name, left_s, ordinary=True, follows=follows, thinking=thinking)
            )
            talk.turns.append(seen)
            talk.sessions[seen.key] = seen.messages
            if seen.turn.outcome != "ok":
                break
        if "sessions_spawn" in talk.tools:
            listed = get_dicts(await self._connection.ask("sessions.list", {"limit": 200}), "sessions")
            for key in {get_string(row, "key") for row in listed} - set(talk.sessions):
                talk.delegated += await transcripts.stored_rows(self._recorder.connection, key)
