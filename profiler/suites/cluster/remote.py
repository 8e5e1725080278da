"""A worker's side. Each lane of a client keeps its gateway here, for as long as that client is heard from."""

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
from ..metering import Allowance
from ..run_folder import AttemptFolder
from ..task import Snapshots
from . import archive, worker_setup

_LEASE_S = 30


@dataclass
class _RemoteSlot:
    heard: float = field(default_factory=time.monotonic)
    stack: AsyncExitStack = field(default_factory=AsyncExitStack)
    outfit: worker_setup.RemoteWorker | None = None
    doing: asyncio.Task[Json] | None = None


class _WorkerHost:
    """It has a loop of its own, since an attempt's file work must not hold up Dask's."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._lanes: dict[str, _RemoteSlot] = {}
        self._held = ExitStack()
        self._snapshots: Snapshots | None = None
        threading.Thread(target=lambda: self.loop.run_until_complete(self._watch()), daemon=True).start()

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(1)
            for name in [name for name, lane in self._lanes.items() if time.monotonic() - lane.heard > _LEASE_S]:
                with suppress(OSError, ClawprofError):
                    await self._close(name)

    async def _close(self, name: str) -> None:
        if lane := self._lanes.pop(name, None):
            if lane.doing:
                lane.doing.cancel()
                await asyncio.wait([lane.doing])
            await lane.stack.aclose()
        if not self._lanes:
            self._held.close()
            self._snapshots = None

    async def handle(self, call: Json) -> Json:
        if call["do"] == "beat":
            for name in self._lanes.keys() & set(call["lanes"]):
                self._lanes[name].heard = time.monotonic()
            return {}
        if call["do"] == "close":
            await self._close(call["lane"])
            return {}
        lane = self._lanes.setdefault(call["lane"], _RemoteSlot())
        lane.doing = doing = asyncio.create_task(self._work(lane, call))
        await asyncio.wait([doing])
        return {"expired": True} if doing.cancelled() else doing.result()

    async def _work(self, lane: _RemoteSlot, call: Json) -> Json:
        """Whatever a lane lacks, it asks for, and is called again."""
        self._snapshots = self._snapshots or Snapshots(self._held.enter_context(folders.temporary("clawprof-worker-")))
        snapshots, order = self._snapshots, call["task"]
        for content in call["contents"]:
            snapshots.add(content)
        needed = [*call["kit"]["files"].values(), *(order["files"].values() if order else ())]
        if missing := [digest for digest in dict.fromkeys(needed) if not (snapshots.folder / digest).exists()]:
            return {"missing": missing}
        try:
            lane.outfit = lane.outfit or await worker_setup.outfit(call["kit"], snapshots, lane.stack)
            await lane.outfit.prepare(order if call["do"] == "attempt" else None)
            if call["do"] == "prepare":
                return {}
            with folders.temporary("clawprof-attempt-") as scratch:
                await lane.outfit.attempt(
                    order, call["sample"], AttemptFolder(scratch / "made"), Allowance(**call["allowance"])
                )
                return {"parcel": await asyncio.to_thread(archive.pack, scratch / "made")}
        except ClawprofError as problem:
            return {"problem": problem.key, "values": {name: str(value) for name, value in problem.values.items()}}
        except Exception as error:  # noqa: BLE001 - whatever went wrong on this machine, the others can go on.
            return {"problem": "worker_raised", "values": {"reason": repr(error)}}


_making = threading.Lock()
_host = functools.cache(_WorkerHost)


def _submitted(call: bytes) -> Future[Json]:
    with _making:
        host = _host()
    return asyncio.run_coroutine_threadsafe(host.handle(pickle.loads(call)), host.loop)


def work(call: bytes) -> bytes:
    """A Dask task. It holds one of the worker's threads, as the attempt holds one of its lanes."""
    return pickle.dumps(_submitted(call).result())


async def manage(call: bytes) -> None:
    """For `Client.run`, which needs no free thread."""
    await asyncio.wrap_future(_submitted(call))
