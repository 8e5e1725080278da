"""Limits on all the processes of one sandbox together.

A user cannot count on having control groups, and the kernel's other limits are for one process. So the sandbox is
watched from outside, and ended when it passes a limit.
"""

import asyncio
import os
import shutil
import stat
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

Resource = Literal["memory", "processes", "cpu", "disk"]
_MOST_BYTES = 4 << 30
_MOST_PROCESSES = 512
_CORES = 2  # A task may use this many for the whole of its time.
_LEAST_FILE_BYTES = 4096  # This makes empty files count too.
_POLL_S, _WALK_S = 0.2, 5


@dataclass(frozen=True)
class ResourceLimits:
    memory_bytes: int
    processes: int
    cpu_s: float
    disk_bytes: int

    @staticmethod
    def for_task(timeout_s: float, folder: Path) -> "ResourceLimits":
        """The limits never pass half of the machine's memory, or of its free disk."""
        memory, disk = psutil.virtual_memory().total // 2, shutil.disk_usage(folder).free // 2
        return ResourceLimits(min(_MOST_BYTES, memory), _MOST_PROCESSES, _CORES * timeout_s, min(_MOST_BYTES, disk))


def _total(processes: list[psutil.Process], amount: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.Error, OSError):
            total += amount(process)
    return total


def _measure_own_memory(process: psutil.Process) -> float:
    """Memory that processes share counts once. It is slow to find, and only Linux gives it."""
    memory = process.memory_full_info()
    return float(getattr(memory, "pss", memory.rss) + getattr(memory, "swap", 0))


def _measure_unlinked_files(process: psutil.Process) -> float:
    opened = (os.stat(path) for path in Path(f"/proc/{process.pid}/fd").iterdir())
    return sum(info.st_blocks * 512 for info in opened if stat.S_ISREG(info.st_mode) and not info.st_nlink)


def _measure_folder(folders: Sequence[Path], errors: list[OSError]) -> int:
    total = 0
    for place, names, files in (found for folder in folders for found in os.walk(folder, onerror=errors.append)):
        for name in (*names, *files):
            with suppress(OSError):
                total += max(os.lstat(os.path.join(place, name)).st_blocks * 512, _LEAST_FILE_BYTES)
    return total


class ResourceWatch:
    def __init__(self, pid: int, folders: Sequence[Path], limits: ResourceLimits) -> None:
        self._pid, self._folders, self._limits = pid, folders, limits
        self._free_bytes, self._walked_at = shutil.disk_usage(folders[0]).free, time.monotonic()
        self.exceeded: Resource | None = None

    def check(self) -> None:
        with suppress(psutil.Error):
            root = psutil.Process(self._pid)
            family = [root, *root.children(recursive=True)]
            self.exceeded = self._first_exceeded(family)
            for process in family if self.exceeded else ():
                with suppress(psutil.Error):
                    process.kill()

    def _first_exceeded(self, family: list[psutil.Process]) -> Resource | None:
        limits = self._limits
        if len(family) > limits.processes:
            return "processes"
        left = limits.memory_bytes - _total(family[1:2], self._shared_memory_bytes)
        if (
            _total(family, lambda process: process.memory_info().rss) > left
            and _total(family, _measure_own_memory) > left
        ):
            return "memory"
        if _total(family, lambda process: sum(process.cpu_times()[:4])) > limits.cpu_s:
            return "cpu"
        return "disk" if self._fills_disk(family) else None

    def _shared_memory_bytes(self, process: psutil.Process) -> float:
        """Without a sandbox, the folder is the machine's own."""
        folder = Path(f"/proc/{process.pid}/root/dev/shm")
        return 0 if folder.samefile("/dev/shm") else shutil.disk_usage(folder).used

    def _fills_disk(self, family: list[psutil.Process]) -> bool:
        lost_bytes = self._free_bytes - shutil.disk_usage(self._folders[0]).free
        if lost_bytes < self._limits.disk_bytes / 2 and time.monotonic() - self._walked_at < _WALK_S:
            return False
        errors: list[OSError] = []
        used = _measure_folder(self._folders, errors) + _total(family, _measure_unlinked_files)
        self._walked_at = time.monotonic()
        is_closed = any(isinstance(error, PermissionError) for error in errors)
        return max(used, lost_bytes * is_closed) >= self._limits.disk_bytes


@asynccontextmanager
async def watch_resources(
    pid: int, folders: Sequence[Path], limits: ResourceLimits, on_exceeded: Callable[[Resource], object]
) -> AsyncIterator[None]:
    """`pid` leads the sandbox, and `folders` are those that it can write to."""
    watch, ending = ResourceWatch(pid, folders, limits), asyncio.Event()

    async def keep_watch() -> None:
        while not (watch.exceeded or ending.is_set()):
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(ending.wait(), _POLL_S)
            await asyncio.to_thread(watch.check)
        if watch.exceeded:
            on_exceeded(watch.exceeded)

    watching = asyncio.create_task(keep_watch())
    try:
        yield
    finally:
        ending.set()
        await watching
