"""This runs on a worker. Each slot of a client keeps its gateway here, for as long as that client is heard from."""

import asyncio
import functools
import pickle
import threading
import time
from concurrent.futures import Future
from contextlib import AsyncExitStack, ExitStack, suppress
from dataclasses import dataclass, field

from ...core import folders
from ...core.errors import ClawprofError
from ...core.json_access import Json
from .. import registry
from ..metering import Allowance
from ..run_folder import AttemptFolder
from ..task import Snapshots
from . import archive
from .worker_messages import RemoteWorker

_LEASE_S = 30


@dataclass
class _RemoteSlot:
    heard: float = field(default_factory=time.monotonic)
    stack: AsyncExitStack = field(default_factory=AsyncExitStack)
    worker: RemoteWorker | None = None
    doing: asyncio.Task[Json] | None = None


class _WorkerHost:
    """The host has a loop of its own, since an attempt's file work must not hold up Dask's."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._slots: dict[str, _RemoteSlot] = {}
        self._held = ExitStack()
        self._snapshots: Snapshots | None = None
        threading.Thread(target=lambda: self.loop.run_until_complete(self._watch()), daemon=True).start()

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(1)
            for name in [name for name, slot in self._slots.items() if time.monotonic() - slot.heard > _LEASE_S]:
                with suppress(OSError, ClawprofError):
                    await self._close(name)

    async def _close(self, name: str) -> None:
        if slot := self._slots.pop(name, None):
            if slot.doing:
                slot.doing.cancel()
                await asyncio.wait([slot.doing])
            await slot.stack.aclose()
        if not self._slots:
            self._held.close()
            self._snapshots = None

    async def handle(self, call: Json) -> Json:
        if call["do"] == "beat":
            for name in self._slots.keys() & set(call["slots"]):
                self._slots[name].heard = time.monotonic()
            return {}
        if call["do"] == "close":
            await self._close(call["slot"])
            return {}
        slot = self._slots.setdefault(call["slot"], _RemoteSlot())
        slot.doing = doing = asyncio.create_task(self._work(slot, call))
        await asyncio.wait([doing])
        return {"expired": True} if doing.cancelled() else doing.result()

    async def _work(self, slot: _RemoteSlot, call: Json) -> Json:
        """A slot that lacks files asks for them, and is called again."""
        self._snapshots = self._snapshots or Snapshots(
            self._held.enter_context(folders.make_temporary_folder("clawprof-worker-"))
        )
        snapshots, task_message = self._snapshots, call["task"]
        for content in call["contents"]:
            snapshots.add(content)
        needed = [*call["setup"]["files"].values(), *(task_message["files"].values() if task_message else ())]
        if missing := [digest for digest in dict.fromkeys(needed) if not (snapshots.folder / digest).exists()]:
            return {"missing": missing}
        try:
            slot.worker = slot.worker or await registry.load(call["suite"]).start_remote_worker(
                call["setup"], snapshots, slot.stack
            )
            await slot.worker.prepare(task_message if call["do"] == "attempt" else None)
            if call["do"] == "prepare":
                return {}
            with folders.make_temporary_folder("clawprof-attempt-") as scratch:
                await slot.worker.attempt(
                    task_message, call["sample"], AttemptFolder(scratch / "made"), Allowance(**call["allowance"])
                )
                return {"entries": await asyncio.to_thread(archive.pack, scratch / "made")}
        except ClawprofError as problem:
            return {"problem": problem.key, "values": {name: str(value) for name, value in problem.values.items()}}
        except Exception as error:  # noqa: BLE001 - Whatever went wrong on this machine, the others can go on.
            return {"problem": "worker_raised", "values": {"reason": repr(error)}}


_host_lock = threading.Lock()
_host = functools.cache(_WorkerHost)


def _submit(call: bytes) -> Future[Json]:
    with _host_lock:
        host = _host()
    return asyncio.run_coroutine_threadsafe(host.handle(pickle.loads(call)), host.loop)


def work(call: bytes) -> bytes:
    """This is a Dask task. It holds one of the worker's threads, as the attempt holds one of its slots."""
    return pickle.dumps(_submit(call).result())


async def manage(call: bytes) -> None:
    """This is for `Client.run`, which needs no free thread."""
    await asyncio.wrap_future(_submit(call))
