"""An agent's attempts on a cluster: what the client sends, and how a worker sets itself up from that."""

import asyncio
import pickle
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core import folders
from ...core.json_access import Json
from ...openclaw.config import config_file, key_references, plugins
from ...openclaw.config.model_resolution import ApiKey
from ...openclaw.gateway import provision
from .. import attempt_totals
from ..cluster import archive
from ..cluster.worker_messages import RemoteWorker, refuse_password
from ..metering import Allowance
from ..run_folder import AttemptFolder
from ..run_format import Attempt
from ..task import Snapshots, Task, TaskMessage, WebPage
from .agent_suite import AgentSuite
from .agent_worker import AgentWorker, RunSettings, WorkerContext, open_context
from .sandbox import bubblewrap, network
from .sandbox.layout import Mounts

if TYPE_CHECKING:
    from .agent_plan import AgentPlan

_KEY = "$key"


def _mark_keys(value: Any) -> Any:
    """For a cluster, an `ApiKey` holds only a variable's name."""
    if isinstance(value, ApiKey):
        return {_KEY: str(value)}
    if isinstance(value, dict):
        refuse_password(str(value.get("baseUrl", "")))
        return {name: _mark_keys(item) for name, item in value.items()}
    return [_mark_keys(item) for item in value] if isinstance(value, list) else value


def _fill_keys(value: Any, env: Mapping[str, str]) -> Any:
    if isinstance(value, dict) and set(value) == {_KEY}:
        return ApiKey(key_references.resolve_references(value[_KEY], env))
    if isinstance(value, dict):
        return {name: _fill_keys(item, env) for name, item in value.items()}
    return [_fill_keys(item, env) for item in value] if isinstance(value, list) else value


class AgentMessages:
    def __init__(self, plan: "AgentPlan") -> None:
        options, model, self._snapshots = plan.options, plan.model, plan.snapshots
        skills = {skill.name: plan.snapshots.add(pickle.dumps(archive.pack(skill))) for skill in plan.mounts.skills}
        self.setup: Json = {
            "files": skills | {f"/{name}": digest for name, digest in plan.my_agent.files.items()},
            "skills": skills,
            "openclaw": model.installation.version,
            "plugins": [asdict(provider) for provider in plan.plugins],
            "programs": sorted({name for task in plan.tasks for name in task.programs}),
            "settings": _mark_keys(model.settings),
            "env": _mark_keys(model.env),
            "sandbox": not options.no_sandbox,
            "network": plan.mounts.network,
            "run_settings": asdict(replace(plan.run_settings, max_requests=options.max_requests and 1)),
        }

    def encode_task(self, task: Task) -> Json:
        return asdict(replace(task, key={}))

    def read_file(self, digest: str) -> bytes:
        return (self._snapshots.folder / digest).read_bytes()

    def localize(self, attempt: Attempt) -> None:
        """An agent's attempt names no file."""


def _decode_task(sent: Json) -> Task:
    messages = tuple(TaskMessage(**each) for each in sent["messages"])
    return replace(Task(**sent), messages=messages, pages=tuple(WebPage(**each) for each in sent["pages"]))


def _install(suite: AgentSuite[Any], setup: Json, snapshots: Snapshots, scratch: Path, state: Path) -> Mounts:
    """This may download, the first time."""

    def ignore(_: str) -> None:
        """Nobody watches a worker."""

    confinement = bubblewrap.set_up_confinement(wanted=setup["sandbox"], hidden=(state, snapshots.folder))
    installation = replace(provision.install_openclaw(setup["openclaw"]), node=provision.install_node(ignore))
    for name, digest in setup["skills"].items():
        archive.unpack(pickle.loads((snapshots.folder / digest).read_bytes()), scratch / name)
    return Mounts(
        confinement,
        installation,
        tuple(scratch / name for name in setup["skills"]),
        tuple(plugins.install(installation, plugins.Provider(**each), ignore) for each in setup["plugins"]),
        suite.provide_programs(set(setup["programs"]), ignore),
        setup["network"],
        network.provide_slirp(confinement, ignore) if setup["network"] == "public" else None,
    )


class _RemoteAgent:
    def __init__(self, context: WorkerContext) -> None:
        self.worker, self._programs = AgentWorker(context), context.mounts.programs

    async def prepare(self, task: Json | None) -> None:
        await self.worker.prepare(_decode_task(task) if task else None)

    async def attempt(self, task: Json, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt:
        decoded = _decode_task(task)
        if not (problem := decoded.with_programs(self._programs).skip_reason):
            return await self.worker.attempt(decoded, sample, folder, allowance)
        skipped = Attempt(task_id=decoded.id, sample=sample, status="skipped")
        attempt_totals.disqualify(skipped, "skipped", "worker_lacks", str(problem.values["programs"]))
        folder.save(skipped, [])
        return skipped


async def start_worker(
    suite: AgentSuite[Any], setup: Json, snapshots: Snapshots, stack: AsyncExitStack
) -> RemoteWorker:
    """A missing key is found before anything is downloaded."""
    user = config_file.load()
    settings, env = (_fill_keys(setup[name], user.env) for name in ("settings", "env"))
    scratch = stack.enter_context(folders.make_temporary_folder("clawprof-skills-"))
    mounts = await asyncio.to_thread(_install, suite, setup, snapshots, scratch, user.locations.state)
    context = open_context(mounts, snapshots, settings, env, RunSettings(**setup["run_settings"]))
    agent = _RemoteAgent(stack.enter_context(context))
    stack.push_async_callback(agent.worker.close)
    return agent
