"""A worker keeps a private gateway warm, and replaces it whenever it might remember an attempt."""

import asyncio
import itertools
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...core import folders, writing
from ...core.errors import Unavailable
from ...core.json_access import Json, get_dicts, get_string, map_strings
from ...llm import tokenizer
from ...openclaw.config import config_file, mock_model
from ...openclaw.events import conversation
from ...openclaw.events.turn_builder import Observation
from ...openclaw.gateway import state_reset
from ...openclaw.gateway.private_gateway import PrivateGateway, create_temporary_home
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
from .sandbox.command_sandbox import ServiceFailed, open_command_sandbox
from .sandbox.layout import Mounts, SandboxLayout
from .sandbox.resource_limits import Resource

_SELFTEST_TIMEOUT_S = 300


@dataclass(frozen=True)
class RunSettings:
    thinking: str | None
    timeout_multiplier: float
    offline: bool
    max_requests: int | None
    # Every workspace begins with these files of the user's own agent, unless the task has one of that name.
    prompt_files: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class WorkerContext:
    """All the workers of a run share this. Each gateway's credential proxy hides the keys in `settings`."""

    mounts: Mounts
    snapshots: Snapshots
    settings: Json = field(repr=False)
    env: Json = field(repr=False)
    run_settings: RunSettings
    other_keys: Sequence[str] = field(repr=False)
    selftest_url: str
    turns: asyncio.Semaphore


@contextmanager
def open_context(
    mounts: Mounts,
    snapshots: Snapshots,
    settings: Json,
    env: Json,
    run_settings: RunSettings,
    other_keys: Sequence[str] = (),
) -> Iterator[WorkerContext]:
    with Simulator(sandbox_selftest.build_behaviour()) as model:
        turns = asyncio.Semaphore(run_settings.max_requests or sys.maxsize)
        yield WorkerContext(mounts, snapshots, settings, env, run_settings, other_keys, model.url, turns)


@dataclass
class _Conversation:
    """This holds an attempt's turns so far."""

    turns: list[Observation] = field(default_factory=list)
    sessions: dict[str, list[Json]] = field(default_factory=dict)
    delegated: list[Json] = field(default_factory=list)  # These are its subagents' messages.

    @property
    def tools(self) -> set[str]:
        return {tool.name for seen in self.turns for tool in seen.tools}


class AgentWorker:
    def __init__(self, context: WorkerContext) -> None:
        self._context = context
        self._running: AsyncExitStack | None = None
        self._web = OfflineWeb()
        self._exceeded: Resource | None = None
        self._numbers = itertools.count(1)

    async def close(self) -> None:
        running, self._running = self._running, None
        if running:
            await running.aclose()

    async def prepare(self, task: Task | None = None) -> None:
        files = task.files if task and state_reset.needs_restart(task.files) else {}
        if files:
            await self.close()
        if self._running:
            try:
                await self._connection.wait_for(asyncio.get_running_loop().create_future(), 0)
                return
            except Unavailable:
                await self.close()
        self._running = AsyncExitStack()
        await self._start(self._running, files)

    async def _start(self, stack: AsyncExitStack, files: dict[str, str]) -> None:
        context, home = self._context, stack.enter_context(create_temporary_home())
        installation = context.mounts.installation
        self._layout = layout = SandboxLayout(home, context.mounts)
        stack.callback(layout.listener.close)
        context.snapshots.lay_out(files, layout.workspace)
        self._proxy = proxy = await stack.enter_async_context(CredentialProxy(context.other_keys, context.turns))
        command, env, paths = layout.set_up_gateway(proxy.authority.certificate)
        settings = config_file.deep_merge(
            await proxy.hide_keys(context.settings), mock_model.build_settings(context.settings, context.selftest_url)
        )
        own = state_reset.build_settings(Release(installation.version), layout.seen_workspace)
        if context.run_settings.offline:
            settings = config_file.deep_merge(settings, await self._web.attach(proxy, settings))
            env["HTTP_PROXY"] = proxy.env["HTTPS_PROXY"]  # That proxy serves no plain page.
        self._gateway = gateway = PrivateGateway(installation, config_file.deep_merge(settings, paths), home, own)
        stack.push_async_callback(asyncio.to_thread, gateway.stop)
        self._env = gateway.env | env | await proxy.hide_keys(context.env) | proxy.env | state_reset.ENV
        await asyncio.to_thread(gateway.start, command, self._env)
        self._connection = await stack.enter_async_context(client.connect(gateway.endpoint, DRIVER))
        self._recorder = Recorder(self._connection, tokenizer.estimate_tokens)
        await self._recorder.subscribe()
        self._sessions = Sessions(self._recorder, "main")
        if not files:
            layout.clear()  # This is done after each attempt, so the self-test has to meet its effects.
        async with open_command_sandbox(layout, self._env, _SELFTEST_TIMEOUT_S, self._on_exceeded, offline=True):
            message = sandbox_selftest.build_message(env["OPENCLAW_STATE_DIR"])
            seen = await self._sessions.run(
                TurnRequest(message, "selftest", _SELFTEST_TIMEOUT_S, ordinary=True, model=mock_model.MODEL)
            )
        sandbox_selftest.verify(seen, installation.version)
        await self._delete_session(seen.key)
        layout.clear()

    def _on_exceeded(self, resource: Resource) -> None:
        """The commands have been ended. The turn ends at its next request."""
        self._exceeded, self._proxy.meter = resource, Meter(Allowance(0))

    async def _delete_session(self, key: str) -> None:
        await self._connection.call("sessions.delete", {"key": key, "deleteTranscript": False})
        state_reset.erase_transcripts(self._layout.state)

    async def attempt(self, task: Task, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt:
        """Call `prepare` first. The attempt is on disk when this returns."""
        began, attempt = time.monotonic(), Attempt(task_id=task.id, sample=sample, status="ok", started_at=time.time())
        self._proxy.meter = meter = Meter(allowance)
        talk, redact = await self._run_task(task, attempt), self._proxy.redact
        self._proxy.meter = Meter(Allowance(0))
        meter.conclude(attempt)
        if self._exceeded:  # It has had its try, as after a timeout.
            attempt.status, attempt.gradable = "error", True
            attempt.reason, attempt.detail = f"{self._exceeded}_limit", None
        if not await self._reset(attempt, talk):
            attempt.gateway_replaced = True
            await asyncio.to_thread(self._gateway.stop)
        attempt.files_left_out = await asyncio.to_thread(self._save_workspace, task, folder)
        if attempt.gateway_replaced:
            await self.close()
        messages = [*itertools.chain(*talk.sessions.values(), talk.delegated)]
        attempt_totals.add_up(attempt, [seen.turn for seen in talk.turns], messages)
        attempt.duration_s = round(time.monotonic() - began, 3)
        attempt.detail = attempt.detail and redact(attempt.detail)
        events = (event for session in talk.sessions.values() for event in conversation.to_transcript_events(session))
        folder.save(attempt, (map_strings(event, redact) for event in events))
        return attempt

    async def _run_task(self, task: Task, attempt: Attempt) -> _Conversation:
        talk, self._web.pages, self._exceeded = _Conversation(), task.pages, None
        timeout_s = task.timeout_s * self._context.run_settings.timeout_multiplier
        self._context.snapshots.lay_out(self._context.run_settings.prompt_files | task.files, self._layout.workspace)
        for name in task.executables:
            (self._layout.workspace / name).chmod(0o755)
        try:
            async with open_command_sandbox(
                self._layout, self._env, timeout_s, self._on_exceeded, task.service, offline=task.offline
            ):
                await self._converse(task, talk, time.monotonic() + timeout_s)
            attempt_totals.conclude(attempt, talk.turns[-1])
        except ServiceFailed as failure:
            attempt_totals.disqualify(attempt, "skipped", "service_failed", str(failure))
        except client.RpcError as refusal:
            attempt_totals.disqualify(attempt, "error", "gateway_refused", refusal.reason)
        except Unavailable:
            attempt_totals.disqualify(attempt, "error", "gateway_died")
        return talk

    async def _reset(self, attempt: Attempt, talk: _Conversation) -> bool:
        """Try to restore the gateway to its state before the attempt, and tell whether that worked."""
        # After a failure a run may still be going, or the provider be in a cool-down.
        if attempt.status in ("error", "timeout") or any(call.failed for s in talk.turns for call in s.turn.calls):
            return False
        if state_reset.may_have_changed_gateway(talk.tools, (self._layout.workspace, self._layout.home)):
            return False
        try:
            for last in talk.turns[-1:]:
                await self._delete_session(last.key)
        except Unavailable:
            return False
        return True

    @staticmethod
    def _remove_given_text(path: Path, given: bytes) -> None:
        """Keep only the lines that the agent added to a file of the user's. The rest is private, and not its work."""
        with suppress(OSError):
            if path.is_symlink() or not path.is_file():
                return
            own = set(given.splitlines())
            with path.open("rb") as file:
                added = [line for line in file.read(folders.MAX_KEPT_BYTES).splitlines() if line not in own]
            path.unlink()
            if added:
                path.write_bytes(b"\n".join(added) + b"\n")

    def _save_workspace(self, task: Task, folder: AttemptFolder) -> int:
        workspace = self._layout.workspace
        with writing.report_write_errors(folder.path):
            workspace.chmod(0o700)
            with suppress(OSError):
                (workspace / state_reset.PLACEHOLDER_FILE).unlink()
            for name, digest in self._context.run_settings.prompt_files.items():
                if name not in task.files:
                    self._remove_given_text(workspace / name, (self._context.snapshots.folder / digest).read_bytes())
            left_out = folders.copy_tree(workspace, folder.workspace, self._proxy.redact_bytes)
            self._layout.clear()
        return left_out

    async def _converse(self, task: Task, talk: _Conversation, deadline: float) -> None:
        for message in task.messages:
            follows = bool(talk.turns) and not message.new_session
            if talk.turns and not follows:
                await self._delete_session(talk.turns[-1].key)
            name, left_s = f"chat-{next(self._numbers)}", max(deadline - time.monotonic(), 0)
            thinking = self._context.run_settings.thinking
            state_reset.add_placeholder_if_empty(self._layout.workspace)
            seen = await self._sessions.run(
                TurnRequest(message.text, name, left_s, ordinary=True, follows=follows, thinking=thinking)
            )
            talk.turns.append(seen)
            talk.sessions[seen.key] = seen.messages
            if seen.turn.outcome != "ok":
                break
        if "sessions_spawn" in talk.tools:
            listed = get_dicts(await self._connection.call_or_empty("sessions.list", {"limit": 200}), "sessions")
            for key in {get_string(row, "key") for row in listed} - set(talk.sessions):
                talk.delegated += await transcripts.fetch_rows(self._recorder.connection, key)
