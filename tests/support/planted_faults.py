"""Faults to plant on a real gateway, each with the finding and the cause that a run should give."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import psutil

from profiler.core import writing
from profiler.core.json_access import Json
from profiler.openclaw.config import config_file
from profiler.openclaw.releases import PINNED_VERSION
from profiler.simulator.behaviour import Behaviour
from tests.support import mcp_server
from tests.support.rig import Rig, running

HEALTHY = Behaviour(tokens_per_s=150, first_token_s=0.2, search_s=0.1, prefill_s_per_1k=0.005)
PRICES = {"input": 5, "output": 25, "cacheRead": 0.5, "cacheWrite": 5}

# Given a healthy rig, it gives the one to measure.
Plant = Callable[[Rig], AbstractContextManager[Rig]]


@dataclass(frozen=True)
class Fault:
    plant: Plant
    finding: str | None
    # The causes that would be right. None is among them where no measure need move by half.
    causes: tuple[str | None, ...]
    # A gateway of its own gets a first run to warm it, as the baseline's did, unless the fault dwarfs that.
    warm: bool = False


def model(**changes: Any) -> Plant:
    @contextmanager
    def plant(rig: Rig) -> Iterator[Rig]:
        rig.model.behaviour = replace(HEALTHY, **changes)
        try:
            yield rig
        finally:
            rig.model.behaviour = replace(HEALTHY)

    return plant


@contextmanager
def _large_soul(rig: Rig) -> Iterator[Rig]:
    path = rig.workspace / "SOUL.md"
    before = path.read_bytes()
    writing.write_atomically(path, "先把问题听明白，再动手去做，做完以后如实说明结果。\n" * 1000)
    try:
        yield rig
    finally:
        writing.write_atomically(path, before)


def set_prices(rig: Rig) -> None:
    path = config_file.locate(rig.gateway.env).config
    config = json.loads(path.read_bytes())
    config["models"]["providers"]["simulated"]["models"][0]["cost"] = PRICES
    path.write_text(json.dumps(config))


def add_skills(rig: Rig, count: int = 100, more: str = "") -> None:
    folder = rig.workspace / "skills"
    for number in range(count):
        about = f"Prepares the weekly report of team {number}. Use when someone asks for its figures.{more}"
        writing.write_atomically(
            folder / f"r{number}" / "SKILL.md", f"---\nname: r{number}\ndescription: {about}\n---\nDo it.\n"
        )


@contextmanager
def _hundred_skills(rig: Rig) -> Iterator[Rig]:
    add_skills(rig)
    time.sleep(3)  # For the gateway's watcher.
    try:
        yield rig
    finally:
        shutil.rmtree(rig.workspace / "skills")
        time.sleep(3)


@contextmanager
def _busy_host(rig: Rig) -> Iterator[Rig]:
    """The burners are orphaned, since the simulated model's children would count as the model."""
    burn = "import os, time\nif os.fork(): os._exit(0)\nos.close(print(os.getpid(), flush=True) or 1)\n"
    burn += "end = time.time() + 300\nwhile time.time() < end: pass"
    started = (subprocess.check_output([sys.executable, "-c", burn]) for _ in range(psutil.cpu_count() or 1))
    burners = [psutil.Process(int(pid)) for pid in started]
    try:
        yield rig
    finally:
        for burner in burners:
            burner.kill()


def gateway(settings: Json, version: str = PINNED_VERSION, then: Callable[[Rig], None] = lambda _: None) -> Plant:
    @contextmanager
    def plant(_: Rig) -> Iterator[Rig]:
        with running(version, replace(HEALTHY), lambda _: settings, _furnish) as rig:
            settle(rig)
            then(rig)
            yield rig

    return plant


def _furnish(rig: Rig) -> None:
    """Turns on the scheduler, and writes a plugin that loads only where the settings name it."""
    del rig.gateway.env["OPENCLAW_SKIP_CRON"]
    folder = rig.gateway.home / "slow-memory"
    hook = 'async (_, c) => { if (!/:subagent:/.test(c.sessionKey ?? "")) await new Promise(r => setTimeout(r, 3000)) }'
    files = {
        "package.json": {
            "name": "slow-memory",
            "version": "1.0.0",
            "type": "module",
            "openclaw": {"extensions": ["./index.js"]},
        },
        "openclaw.plugin.json": {
            "id": "slow-memory",
            "activation": {"onStartup": True},
            "configSchema": {"type": "object"},
        },
    }
    for name, content in files.items():
        writing.write_atomically(folder / name, json.dumps(content))
    writing.write_atomically(
        folder / "index.js",
        f'export default {{id: "slow-memory", register(api) {{ api.on("before_prompt_build", {hook}) }}}}',
    )


def mcp(tools: int, delay_s: float) -> Json:
    server = {"command": sys.executable, "args": [mcp_server.__file__, str(tools), str(delay_s)]}
    return {"mcp": {"servers": {"tracker": server}}}


def wait_for_heartbeats(rig: Rig) -> None:
    for _ in range(300):
        if sum(bool(call.request.match("(?i)heartbeat")) for call in rig.model.served) >= 2:
            time.sleep(2)
            return
        time.sleep(1)
    raise RuntimeError("The heartbeat never ran.")


_MEMORY_HOOK = {
    "plugins": {
        "load": {"paths": ["~/slow-memory"]},
        "entries": {"slow-memory": {"enabled": True, "hooks": {"allowConversationAccess": True}}},
    }
}
HEARTBEAT = {"agents": {"defaults": {"heartbeat": {"every": "20s", "target": "none"}}}}
FAULTS = {
    "none": Fault(model(), None, (None,)),
    "slow decode": Fault(model(tokens_per_s=15), "slow_decode", ("decode",)),
    "slow first token": Fault(model(first_token_s=2.2), "slow_first_token", ("model_wait",)),
    "slow search": Fault(model(search_s=3), "slow_search", ("tools",)),
    "cache misses": Fault(model(prefill_s_per_1k=0.2, cache_hits=0), "cache_misses", ("model_wait",)),
    "hidden reasoning": Fault(model(reasoning_tokens=200, reasoning_shown="none"), "hidden_reasoning", ("model_wait",)),
    "no streaming": Fault(model(tokens_per_s=50, lump=True), "no_streaming", ("model_wait",)),
    "large SOUL.md": Fault(_large_soul, "large_file", ("context",)),
    "100 skills": Fault(_hundred_skills, "many_skills", ("context", None)),
    "busy host": Fault(_busy_host, "busy_host", ("prep", "tools", "model_wait", None)),
    "MCP server with 100 tools": Fault(
        gateway(mcp(100, 0) | {"tools": {"toolSearch": False}}), "large_mcp", ("context", "prep"), warm=True
    ),
    "the same, behind tool search": Fault(gateway(mcp(100, 0)), None, ("prep", None), warm=True),
    "slow-starting MCP server": Fault(gateway(mcp(3, 5.5)), "slow_mcp_start", ("prep",)),
    "memory hook": Fault(gateway(_MEMORY_HOOK), "slow_chat_prep", ("prep",), warm=True),
    "heartbeat": Fault(gateway(HEARTBEAT, then=wait_for_heartbeats), "heartbeat", (None,), warm=True),
    "2026.5.22": Fault(gateway({}, "2026.5.22"), "slow_prep", ("prep",)),
}


def settle(rig: Rig) -> None:
    """Ends the workspace's onboarding, which would otherwise end, and shrink the prompt, when SOUL.md is edited."""
    rig.chat("hello")
    (rig.workspace / "BOOTSTRAP.md").unlink(missing_ok=True)


def measure(rig: Rig, fault: Fault, baseline: str) -> Json:
    with fault.plant(rig) as faulty:
        if fault.warm:
            faulty.json("run", "--rounds", "1")
        return faulty.json("run", "--rounds", "1", "--compare", baseline)
