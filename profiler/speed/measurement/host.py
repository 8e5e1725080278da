"""Sample the machine during a run, to tell a slow set-up from a busy computer."""

import asyncio
import os
import subprocess
import time
from contextlib import suppress
from typing import Any

import psutil

from ...openclaw.rpc.facts import GatewayFacts
from ..results.schema import Host

_INTERVAL_S = 2.0
# The host is busy if unrelated programs use this share of all cores, or memory is paged back in at this rate.
_BUSY_CPU_PCT = 35
_BUSY_SWAP_IN_MB_S = 2
_MB = 1 << 20


def find_listener(port: int | None) -> psutil.Process | None:
    """Find the process on this machine that listens on `port`, if this user may see it."""

    def is_listening(connection: Any) -> bool:
        return bool(connection.status == psutil.CONN_LISTEN and connection.laddr.port == port)

    if port is None:
        return None
    try:
        return next((psutil.Process(c.pid) for c in psutil.net_connections("tcp") if c.pid and is_listening(c)), None)
    except psutil.Error:  # macOS gives the whole table to root alone.
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if any(map(is_listening, process.net_connections("tcp"))):
                    return process
    return None


def find_gateway_process(port: int | None) -> psutil.Process | None:
    """Find the gateway's process, or return None if the port belongs to a tunnel or a container's forwarder."""
    process = find_listener(port)
    with suppress(psutil.Error):
        if process and any(name in f"{process.name()} {process.exe()}".lower() for name in ("node", "openclaw", "bun")):
            return process
    return None


def query_node_version(gateway: psutil.Process | None) -> str | None:
    with suppress(psutil.Error, OSError, subprocess.SubprocessError):
        if gateway and os.path.basename(gateway.exe()).startswith("node"):
            return subprocess.run(
                [gateway.exe(), "--version"], capture_output=True, text=True, timeout=10
            ).stdout.strip()
    return None


def _read_tree_cpu_s(process: psutil.Process) -> float:
    """Return the CPU time of a process and its descendants, living or reaped."""
    total = 0.0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += sum(member.cpu_times()[:4])
    return total


def _read_machine_cpu_s() -> float:
    times = psutil.cpu_times()
    return float(sum(getattr(times, kind, 0) for kind in ("user", "nice", "system", "steal")))


def _find_model_servers() -> list[psutil.Process]:
    """Find model servers by name, since they often run as another user, whose sockets cannot be seen."""
    names = ("ollama", "llama-server", "lm studio", "vllm")
    return [p for p in psutil.process_iter(["name"]) if (p.info["name"] or "").lower().startswith(names)]


def measure_idle_gateway(gateway: psutil.Process | None, facts: GatewayFacts) -> Host:
    """Measure the gateway before the run asks anything of it."""
    host = Host(
        gateway_uptime_s=facts.uptime_s and round(facts.uptime_s),
        gateway_heap_mb=facts.heap_mb,
        event_loop_delay_ms=facts.event_loop_delay_ms,
    )
    with suppress(psutil.Error):
        if gateway:
            host.gateway_rss_mb = round(gateway.memory_info().rss / _MB)
            lifetime_s = max(time.time() - gateway.create_time(), 1)
            host.gateway_lifetime_cpu_pct = round(sum(gateway.cpu_times()[:2]) / lifetime_s * 100, 1)
    return host


class HostSampler:
    def __init__(self, gateway: psutil.Process | None, facts: GatewayFacts, model_port: int | None) -> None:
        self._gateway, self._before_run = gateway, measure_idle_gateway(gateway, facts)
        model = find_listener(model_port)
        roots = {psutil.Process(), *filter(None, (gateway, model)), *(_find_model_servers() if model_port else ())}
        self._related_processes = [root for root in roots if not roots.intersection(_find_ancestors(root))]
        self._start = self._read_counters()
        self._loads: list[float] = []
        self._rss: list[int] = []

    def _read_counters(self) -> tuple[float, ...]:
        gateway = 0.0
        with suppress(psutil.Error):
            gateway = sum(self._gateway.cpu_times()[:2]) if self._gateway else 0.0
        others = _read_machine_cpu_s() - sum(map(_read_tree_cpu_s, self._related_processes))
        return time.monotonic(), others, gateway, psutil.swap_memory().sin

    async def run(self) -> None:
        while True:
            self._loads.append(psutil.getloadavg()[0])
            with suppress(psutil.Error):
                if self._gateway:
                    self._rss.append(self._gateway.memory_info().rss)
            await asyncio.sleep(_INTERVAL_S)

    def summarise(self) -> Host:
        seconds, others, gateway, swapped = (
            now - then for now, then in zip(self._read_counters(), self._start, strict=True)
        )
        cores, seconds = psutil.cpu_count() or 1, max(seconds, 0.001)
        alive = self._gateway is not None and self._gateway.is_running()
        # A gateway that is not known, or has died, would have its own work counted as somebody else's.
        other_pct = round(min(max(others / seconds / cores * 100, 0), 100), 1) if alive else None
        # On macOS the counter also has every read of a mapped file, so any program that starts would move it.
        swap_in = round(swapped / seconds / _MB, 2) if psutil.LINUX else None
        return Host(
            **self._before_run.model_dump(exclude_unset=True, exclude={"gateway_rss_mb"}),
            busy=(other_pct or 0) >= _BUSY_CPU_PCT or (swap_in or 0) >= _BUSY_SWAP_IN_MB_S,
            other_cpu_pct=other_pct,
            load_per_core=round(max(self._loads) / cores, 2) if self._loads else None,
            swap_used_mb=round(psutil.swap_memory().used / _MB),
            swap_in_mb_s=swap_in,
            gateway_cpu_pct=round(gateway / seconds * 100, 1) if alive else None,
            gateway_rss_mb=round(max(self._rss) / _MB) if self._rss else None,
        )


def _find_ancestors(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return process.parents()
    return []
