"""On a worker: from a client's kit to something that makes attempts."""

import asyncio
import pickle
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from ...core import folders
from ...core.json_access import Json, with_strings
from ...openclaw.config import config_file, key_references, plugins
from ...openclaw.config.model_endpoint import ModelEndpoint
from ...openclaw.config.model_resolution import ApiKey
from ...openclaw.gateway import provision
from .. import attempt_totals
from ..agent import agent_worker
from ..agent.sandbox import bubblewrap, network
from ..agent.sandbox.layout import Mounts
from ..cua import vision_worker
from ..cua.coordinates import CoordinateConvention
from ..cua.screen_prompts import Prompts
from ..metering import Allowance
from ..pinchbench import mocks
from ..run_folder import AttemptFolder
from ..run_format import Attempt
from ..screen_items import Item
from ..task import Snapshots, Task, TaskMessage, WebPage
from . import archive
from .worker_messages import KEY


class RemoteWorker(Protocol):
    async def prepare(self, order: Json | None) -> None: ...
    async def attempt(self, order: Json, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt: ...


def _with_own_keys(value: Any, env: Mapping[str, str]) -> Any:
    if isinstance(value, dict) and set(value) == {KEY}:
        return ApiKey(key_references.filled(value[KEY], env))
    if isinstance(value, dict):
        return {name: _with_own_keys(item, env) for name, item in value.items()}
    return [_with_own_keys(item, env) for item in value] if isinstance(value, list) else value


def _furniture(kit: Json, snapshots: Snapshots, scratch: Path, user: config_file.Config) -> Mounts:
    """May download, the first time."""

    def quietly(_: str) -> None:
        """Nobody watches a worker."""

    confinement = bubblewrap.confinement(wanted=kit["sandbox"], hidden=(user.where.state, snapshots.folder))
    installation = replace(provision.openclaw(kit["openclaw"]), node=provision.own_node(quietly))
    for name, digest in kit["files"].items():
        archive.unpack(pickle.loads((snapshots.folder / digest).read_bytes()), scratch / name)
    return Mounts(
        confinement,
        installation,
        tuple(scratch / name for name in kit["files"]),
        tuple(plugins.install(installation, plugins.Provider(**each), quietly) for each in kit["plugins"]),
        mocks.provide(set(kit["programs"]), quietly),
        kit["network"],
        network.working_slirp(confinement, quietly) if kit["network"] == "public" else None,
    )


class _Agent:
    def __init__(self, equipment: agent_worker.WorkerContext) -> None:
        self.station, self._programs = agent_worker.AgentWorker(equipment), equipment.furniture.programs

    def _task(self, order: Json) -> Task:
        messages, pages = (
            (TaskMessage(**each) for each in order["messages"]),
            (WebPage(**each) for each in order["pages"]),
        )
        return replace(Task(**order), messages=tuple(messages), pages=tuple(pages))

    async def prepare(self, order: Json | None) -> None:
        await self.station.prepare(self._task(order) if order else None)

    async def attempt(self, order: Json, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt:
        task = self._task(order)
        if not (obstacle := task.with_programs(self._programs).obstacle):
            return await self.station.attempt(task, sample, folder, allowance)
        skipped = Attempt(task_id=task.id, sample=sample, status="skipped")
        attempt_totals.disqualify(skipped, "skipped", "worker_lacks", str(obstacle.values["programs"]))
        folder.save(skipped, [])
        return skipped


class _Screens:
    def __init__(self, asker: vision_worker.VisionWorker, snapshots: Snapshots) -> None:
        self._asker, self._snapshots = asker, snapshots

    async def prepare(self, order: Json | None) -> None:
        """There is nothing to start."""

    async def attempt(self, order: Json, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt:
        def found(image: str) -> tuple[Path, str]:
            return self._snapshots.folder / order["files"][image], image

        return await self._asker.ask(Item.model_validate(order["item"]), sample, folder, found, allowance)


async def outfit(kit: Json, snapshots: Snapshots, stack: AsyncExitStack) -> RemoteWorker:
    """A missing key is found before anything is downloaded."""
    user = config_file.load()
    if kit["for"] == "screens":
        own = {
            name: with_strings(kit["target"][name], lambda t: key_references.filled(t, user.env))
            for name in ("headers", "secrets")
        }
        briefing = vision_worker.VisionSettings(
            ModelEndpoint(**kit["target"] | own),
            CoordinateConvention(**kit["convention"]),
            Prompts(**kit["prompts"]),
            kit["thinking"],
            kit["timeout_multiplier"],
        )
        return _Screens(
            await stack.enter_async_context(vision_worker.asker(briefing, lambda problem: problem.key)), snapshots
        )
    settings, env = (_with_own_keys(kit[name], user.env) for name in ("settings", "env"))
    scratch = stack.enter_context(folders.temporary("clawprof-skills-"))
    furniture = await asyncio.to_thread(_furniture, kit, snapshots, scratch, user)
    manner = agent_worker.RunSettings(**kit["manner"])
    agent = _Agent(stack.enter_context(agent_worker.equipped(furniture, snapshots, settings, env, manner)))
    stack.push_async_callback(agent.station.close)
    return agent
