"""The client finds the cluster's workers, and gives the engine a slot for each of their threads."""

import asyncio
import importlib
import logging
import pickle
import pkgutil
import secrets
import shlex
import sys
import time
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from ... import VERSION
from ...core import folders, writing
from ...core.errors import BadInput, ClawprofError, ClusterUnavailable, Unavailable
from ...core.json_access import Json, get_string
from .. import attempt_totals
from ..engine import Explain, WorkerLost
from ..metering import Allowance
from ..run_folder import AttemptFolder
from ..run_format import Attempt
from ..task import Task
from . import archive
from .worker_messages import WorkerMessages

_log = logging.getLogger(__name__)
# Every machine has clawprof under this name, however this process was started.
_INSTALLED = "clawprof.profiler"
_MOST_FAULTS = 2
_DASK = "distributed>=2025.5"
_CONNECT_S, _ANSWER_S, _BEAT_S, _POLL_S, _EMPTY_S = 10, 60, 5, 1, 60


def require_dask() -> Any:
    try:
        return importlib.import_module("distributed")
    except ImportError:
        raise BadInput("cluster_extra", command=shlex.join([sys.executable, "-m", "pip", "install", _DASK])) from None


@dataclass
class _DaskWorker:
    address: str
    name: str
    threads: int
    usable: bool | None = None  # This is None until the worker has told its version.
    faults: int = 0  # This counts faults in a row.
    slots: set[str] = field(default_factory=set)
    gone: asyncio.Event = field(default_factory=asyncio.Event)


class _ClusterSlot:
    def __init__(self, cluster: "Cluster", member: _DaskWorker) -> None:
        self._cluster, self._member, self._name = cluster, member, secrets.token_hex(8)
        self._ready = False
        member.slots.add(self._name)

    async def _call(self, do: str, task_message: Json | None = None, **details: object) -> Json:
        cluster = self._cluster
        call = {
            "do": do,
            "slot": self._name,
            "setup": cluster.messages.setup,
            "suite": cluster.suite,
            "task": task_message,
            **details,
        }
        answer = await cluster.submit(self._member, call | {"contents": []})
        if "missing" in answer:
            contents = await asyncio.to_thread(lambda: list(map(cluster.messages.read_file, answer["missing"])))
            answer = await cluster.submit(self._member, call | {"contents": contents})
        if "problem" in answer:
            raise cluster.refuse(self._member, Unavailable(answer["problem"], **answer["values"]))
        if "expired" in answer or "missing" in answer:
            raise WorkerLost
        return answer

    async def prepare(self, task: Task | None = None) -> None:
        """After the first time the worker prepares by itself, which spares a round trip for each attempt."""
        if not self._ready:
            await self._call("prepare")
            self._ready = True

    async def attempt(self, task: Task, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt:
        messages = self._cluster.messages
        try:
            async with self._cluster.packing:
                task_message = await asyncio.to_thread(messages.encode_task, task)
        except BadInput as problem:
            attempt = Attempt(task_id=task.id, sample=sample, status="ok")
            attempt_totals.skip(attempt, problem, self._cluster.explain)
            return attempt
        entries = (await self._call("attempt", task_message, sample=sample, allowance=asdict(allowance)))["entries"]
        attempt = await asyncio.to_thread(_store_files, entries, folder)
        messages.localize(attempt)
        folder.conclude(attempt)
        return attempt

    async def close(self) -> None:
        self._member.slots.discard(self._name)
        await self._cluster.manage(self._member, {"do": "close", "slot": self._name})


def _store_files(entries: archive.Archive, folder: AttemptFolder) -> Attempt:
    """Store all of an attempt but its record, which goes last."""
    (record,) = (data for name, _, data in entries if name == folder.RECORD)
    folders.delete_tree(folder.path)
    with writing.report_write_errors(folder.path):
        archive.unpack([entry for entry in entries if entry[0] != folder.RECORD], folder.path)
    return Attempt.model_validate_json(record)


class Cluster:
    def __init__(
        self,
        client: Any,
        suite: str,
        messages: WorkerMessages,
        explain: Explain,
        warn: Callable[[ClawprofError], None],
    ) -> None:
        self._client, self.suite, self.messages, self.explain, self._warn = client, suite, messages, explain, warn
        self._remote = importlib.import_module(f"{_INSTALLED}.suites.cluster.remote")
        self._members: dict[str, _DaskWorker] = {}
        self._refusal: Unavailable | None = None
        self._jobs: set[asyncio.Task[None]] = set()
        self._last_usable, self._down = time.monotonic(), False
        self.packing = asyncio.Semaphore(2)

    def _start(self, job: Any) -> None:
        self._jobs.add(task := asyncio.create_task(job))
        task.add_done_callback(self._jobs.discard)

    async def stop(self) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)

    async def _unless_gone(self, member: _DaskWorker, ask: Callable[[], Awaitable[Any]], limit_s: float | None) -> Any:
        """Raise WorkerLost where the worker goes first, and for any fault on the way to it."""

        async def call() -> Any:
            return await ask()

        if member.gone.is_set():
            raise WorkerLost
        doing, gone = asyncio.create_task(call()), asyncio.create_task(member.gone.wait())
        try:
            await asyncio.wait([doing, gone], timeout=limit_s, return_when=asyncio.FIRST_COMPLETED)
        finally:
            doing.cancel()
            gone.cancel()
        if not doing.done() or doing.cancelled():
            raise WorkerLost
        if error := doing.exception():
            raise WorkerLost(repr(error))
        return doing.result()

    async def submit(self, member: _DaskWorker, call: Json) -> Json:
        async def submit_and_wait() -> Any:
            key = f"clawprof-{call['do']}-{secrets.token_hex(8)}"
            future = self._client.submit(self._remote.work, pickle.dumps(call), key=key, workers=[member.address])
            try:
                return await future
            finally:
                future.release()

        try:
            answer = await self._unless_gone(member, submit_and_wait, None)
        except WorkerLost as loss:
            member.faults += bool(loss.args)
            if member.faults > member.threads * _MOST_FAULTS:  # It is still there, and of no use.
                raise self.refuse(member, Unavailable("worker_raised", reason=loss)) from None
            raise
        member.faults = 0
        return dict(pickle.loads(answer))

    async def _run(self, member: _DaskWorker, function: Callable[[Any], Any], argument: object) -> Any:
        """Return the function's result, or its exception."""
        ask = partial(self._client.run, function, argument, workers=[member.address], on_error="return")
        return (await self._unless_gone(member, ask, _ANSWER_S)).get(member.address)

    async def manage(self, member: _DaskWorker, call: Json) -> None:
        with suppress(WorkerLost):
            await self._run(member, self._remote.manage, pickle.dumps(call))

    def refuse(self, member: _DaskWorker, problem: ClawprofError) -> Unavailable:
        self._refusal = Unavailable("worker_refused", name=member.name, reason=self.explain(problem))
        if member.usable is not False:
            self._warn(self._refusal)
        member.usable = False
        return self._refusal

    async def _check_version(self, member: _DaskWorker) -> None:
        """Ask with a function of the standard library, so that a worker with any clawprof, or none, can answer."""
        version: object = OSError()
        with suppress(WorkerLost):
            version = await self._run(member, pkgutil.resolve_name, f"{_INSTALLED}:VERSION")
        if isinstance(version, OSError):
            self._members.pop(member.address, None)  # The next poll tries again, if it is still there.
        elif version == VERSION:
            member.usable = True
        else:
            found = version if isinstance(version, str) else "–"
            self.refuse(member, Unavailable("worker_version", found=found, wanted=VERSION))

    async def _poll_workers(self) -> None:
        present = (await asyncio.wait_for(self._client.scheduler.identity(n_workers=-1), _ANSWER_S))["workers"]
        for address in self._members.keys() - present.keys():
            (member := self._members.pop(address)).gone.set()
            _log.debug("The worker %s has left", member.name)
            if member.slots:
                self._warn(Unavailable("worker_left", name=member.name))
        for address in present.keys() - self._members.keys():
            self._members[address] = _DaskWorker(address, str(present[address]["name"]), present[address]["nthreads"])
            _log.debug("The worker %s has joined", self._members[address].name)
            self._start(self._check_version(self._members[address]))

    async def _keep_polling(self) -> None:
        with suppress(OSError, asyncio.TimeoutError, AttributeError, RuntimeError):  # A closed client has no scheduler.
            while True:
                await self._poll_workers()
                await asyncio.sleep(_POLL_S)
        self._down = True
        for member in self._members.values():
            member.gone.set()

    async def _keep_leases(self) -> None:
        while True:
            await asyncio.sleep(_BEAT_S)
            for member in (member for member in self._members.values() if member.slots):
                self._start(self.manage(member, {"do": "beat", "slots": list(member.slots)}))

    async def open(self) -> None:
        try:
            await self._client.run_on_scheduler(pkgutil.resolve_name, f"{_INSTALLED}.suites.cluster.remote:work")
        except (ImportError, AttributeError):
            raise ClusterUnavailable("scheduler_lacks", version=VERSION) from None
        with suppress(OSError, asyncio.TimeoutError):
            told = await self._client.get_versions()
            sides = (told["client"], told["scheduler"], *told["workers"].values())
            if len(found := {get_string(side, "packages", "distributed") for side in sides} - {""}) > 1:
                self._warn(Unavailable("dask_versions", versions=", ".join(sorted(found))))
        await self._poll_workers()
        await asyncio.gather(*self._jobs)
        self._start(self._keep_polling())
        self._start(self._keep_leases())
        if not self._members:
            self._warn(Unavailable("cluster_waiting", seconds=_EMPTY_S))

    async def acquire(self, most: int) -> Sequence[_ClusterSlot]:
        """Take slots on the least busy worker first."""
        members = self._members.values()
        if self._down:
            raise ClusterUnavailable("scheduler_gone")
        if members and self._refusal and all(member.usable is False for member in members):
            raise self._refusal
        if any(member.usable for member in members):
            self._last_usable = time.monotonic()
        elif time.monotonic() - self._last_usable > _EMPTY_S:
            raise ClusterUnavailable("cluster_empty", seconds=_EMPTY_S)
        acquired: list[_ClusterSlot] = []
        while len(acquired) < most and (free := [m for m in members if m.usable and len(m.slots) < m.threads]):
            acquired.append(_ClusterSlot(self, min(free, key=lambda member: len(member.slots))))
        return acquired


@asynccontextmanager
async def connect(
    address: str,
    suite: str,
    messages: WorkerMessages,
    explain: Explain,
    warn: Callable[[ClawprofError], None],
) -> AsyncIterator[Cluster]:
    """TLS is set up by Dask's own configuration."""
    dask = require_dask()
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).handlers = [logging.NullHandler()]
    warnings.filterwarnings("ignore", module="distributed")
    try:
        client = dask.Client(address, asynchronous=True, set_as_default=False, timeout=_CONNECT_S)
        await asyncio.wait_for(client, _CONNECT_S + 2)  # Dask's own limit does not cover a port that says nothing.
    except (OSError, ValueError, TypeError, RuntimeError, asyncio.TimeoutError) as error:
        raise ClusterUnavailable("scheduler_unreachable", address=address, reason=str(error) or "timeout") from None
    except MemoryError:  # Dask has taken another protocol's first bytes for a length.
        raise ClusterUnavailable("scheduler_unreachable", address=address, reason="not Dask") from None
    cluster = Cluster(client, suite, messages, explain, warn)
    try:
        await cluster.open()
        yield cluster
    finally:
        await cluster.stop()
        with suppress(OSError, RuntimeError, asyncio.TimeoutError):
            await client.close(timeout=_CONNECT_S)
