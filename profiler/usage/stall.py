"""Notice a gateway that has stalled, and look at it from outside, since it can no longer be asked."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, TypeVar
from urllib.parse import urlsplit

import psutil

from ..core.json_access import Json, get_count
from ..openclaw.errors import GatewayStalled
from ..openclaw.past import file_reader
from ..openclaw.rpc import client
from ..openclaw.rpc.endpoint import Endpoint
from ..openclaw.rpc.identity import READER
from ..speed.measurement import host

Value = TypeVar("Value")
State = Literal["suspended", "busy", "disk", "short_of_memory", "starved", "blocked", "unseen"]

WAIT_S = 3
# A gateway blocks its own event loop while it starts, so one that is this young is waited for.
_STARTING_S = 60
# Once the gateway has greeted us, a slow answer may be to a question of ours that is hard for it.
_CALL_WAIT_S = 30
_BUSY_CPU_PCT, _SCARCE_MEMORY_SHARE = 50, 0.05
_MB = 1 << 20


@dataclass(frozen=True)
class ProcessReading:
    pid: int
    status: str
    cpu_pct: float | None  # Of one core, since the reading before.
    rss_mb: int
    uptime_s: float


class GatewayProcess:
    """The gateway's process, where it runs on this machine and this user may see it."""

    def __init__(self, gateway: Endpoint) -> None:
        self._port = urlsplit(gateway.url).port if gateway.has_own_config or gateway.is_on_loopback else None
        self._process: psutil.Process | None = None
        self._has_looked = False

    def find(self) -> None:
        """Look for the process, and begin to count its CPU time."""
        self._process, self._has_looked = host.find_gateway_process(self._port), True
        with suppress(psutil.Error):
            if self._process:
                self._process.cpu_percent()

    def read(self) -> ProcessReading | None:
        has_interval = self._has_looked
        if not has_interval:
            self.find()
        with suppress(psutil.Error):
            if process := self._process:
                with process.oneshot():
                    cpu_pct, rss_mb = process.cpu_percent(), round(process.memory_info().rss / _MB)
                    uptime_s = time.time() - process.create_time()
                    return ProcessReading(
                        process.pid, process.status(), cpu_pct if has_interval else None, rss_mb, uptime_s
                    )
        return None


@dataclass(frozen=True)
class Stall:
    address: str
    waited_s: float
    process: ProcessReading | None
    # These describe this machine, and are None where the gateway is not seen to run on it.
    load_per_core: float | None = None
    available_mb: int | None = None
    is_short_of_memory: bool = False
    # The sessions that the gateway's files mark as running, by key, or None where the files are not here.
    running: dict[str, Json] | None = field(default=None, repr=False)

    @property
    def state(self) -> State:
        if not (process := self.process):
            return "unseen"
        if process.status in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP):
            return "suspended"
        if self.is_short_of_memory:
            return "short_of_memory"
        if (process.cpu_pct or 0) >= _BUSY_CPU_PCT:
            return "busy"
        if process.status == psutil.STATUS_DISK_SLEEP:
            return "disk"
        return "starved" if process.status == psutil.STATUS_RUNNING else "blocked"

    def to_error(self) -> GatewayStalled:
        key = "gateway_stalled" if self.process else "gateway_stalled_unseen"
        return GatewayStalled(key, address=self.address, seconds=round(self.waited_s))


def describe_stall(gateway: Endpoint, process: GatewayProcess, waited_s: float) -> Stall:
    reading, running = process.read(), None
    if gateway.has_own_config:
        booted_at = (time.time() - reading.uptime_s) * 1000 if reading else 0
        folders = (gateway.config.locations.state / "agents").glob("*")
        marked = (item for folder in folders for item in file_reader.list_running_sessions(folder).items())
        running = {key: entry for key, entry in marked if get_count(entry, "startedAt") > booted_at}
    if not reading:
        return Stall(gateway.address, waited_s, None, running=running)
    memory, load = psutil.virtual_memory(), psutil.getloadavg()[0] / (psutil.cpu_count() or 1)
    is_short = memory.available < _SCARCE_MEMORY_SHARE * memory.total
    return Stall(gateway.address, waited_s, reading, load, round(memory.available / _MB), is_short, running)


async def run_unless_stalled(
    gateway: Endpoint,
    wait_s: float,
    work: Callable[[client.Connection], Awaitable[Value]],
    on_starting: Callable[[ProcessReading], None],
) -> Value | Stall:
    """Do the work on a connection that only reads. `on_starting` is called before waiting for a young gateway."""
    process = GatewayProcess(gateway)
    looking = asyncio.get_running_loop().call_later(wait_s / 2, process.find)
    try:
        async with client.connect(gateway, READER, client.Patience(wait_s, max(wait_s, _CALL_WAIT_S))) as connection:
            return await work(connection)
    except GatewayStalled as error:
        stall = describe_stall(gateway, process, float(str(error.values["seconds"])))
    finally:
        looking.cancel()
    if stall.process and stall.process.uptime_s < _STARTING_S and stall.state != "suspended":
        on_starting(stall.process)
        return await run_unless_stalled(gateway, _STARTING_S + 1 - stall.process.uptime_s, work, lambda _: None)
    return stall
