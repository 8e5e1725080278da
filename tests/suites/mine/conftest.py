"""A user's stored sessions, with no gateway: it is asked only for its jobs, and a copy of it for the prompt."""

import json
import time
from contextlib import asynccontextmanager
from datetime import datetime, timezone
from types import SimpleNamespace

import pytest

from profiler.openclaw.releases import Release
from profiler.simulator.server import Simulator
from profiler.suites.mine import prompts, sampling
from profiler.suites.mine.sample import Prompt
from tests.support import own_work
from tests.support.samples import write

DAY_MS = 86_400_000


class Sessions:
    def __init__(self, home, model):
        self.model, self.jobs, self.captures = model, [], 0
        self.version = "2026.7.1-2"
        self._state, self._rows, self._at = home / ".openclaw", {}, time.time() * 1000 - 10 * DAY_MS
        self.workspace = self._state / "workspace"
        self.configure()

    def configure(self, **defaults):
        agents = {"defaults": {"model": {"primary": "shop/dear"}} | defaults}
        providers = {"shop": own_work.describe_provider(self.model)}
        write(self._state / "openclaw.json", {"agents": agents, "models": {"providers": providers}})

    def add(self, key, *entries):
        rows = self._rows.setdefault(key, [{"type": "session", "cwd": str(self.workspace)}])
        for entry in entries:
            self._at += 1000
            at = datetime.fromtimestamp(self._at / 1000, timezone.utc).isoformat()
            entry = entry if "type" in entry else {"type": "message", "message": entry | {"timestamp": self._at}}
            rows.append({"id": f"m{len(rows)}", "timestamp": at} | entry)
        names = {key: f"s{number}" for number, key in enumerate(self._rows)}
        folder = self._state / "agents" / "main" / "sessions"
        write(folder / f"{names[key]}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        write(folder / "sessions.json", {f"agent:main:{key}": {"sessionId": name} for key, name in names.items()})

    def reply(self, text="", call=None, tokens=10_000, **more):
        content = [{"type": "toolCall", "id": "c", "name": "exec", "arguments": call}] if call else []
        usage = {"input": tokens // 5, "cacheRead": tokens * 4 // 5, "output": 6}
        parts = {"content": content or [{"type": "text", "text": text}], "usage": usage}
        return {"role": "assistant", "provider": "shop", "model": "dear", "stopReason": "stop", **parts} | more

    def count(self, key, thing, number, prefix="", suffix="", **more):
        """Add a turn as `own_work.do_the_work` makes it."""
        call = {"command": f"echo ran >> runs.txt; echo stock $(({number} * 7))"}
        asking, name = self.reply(call=call, **more), f"c{self._at}"
        asking["content"][0]["id"] = name
        result = {"role": "toolResult", "toolCallId": name, "toolName": "exec", "content": f"stock {number * 7}"}
        request = {"role": "user", "content": f"{prefix}Count {thing} {number}.{suffix}"}
        self.add(key, request, asking, result, self.reply(f"The {thing} has {number * 7} items.", **more))

    def run_job(self, name, times, **payload):
        self.jobs.append({"id": f"id-{name}", "name": name, "payload": {"kind": "agentTurn"} | payload})
        for number in range(times):
            self.count(f"cron:id-{name}:run:{number}", "parcel", number + 1, f"[cron:id-{name} {name}] ")

    def beat(self, answer="HEARTBEAT_OK"):
        self.add("main", {"role": "user", "content": "Read HEARTBEAT.md if it exists."}, self.reply(answer))


@pytest.fixture
def sessions(tmp_path, monkeypatch):
    async def answer(method, *_):
        return {"jobs": found.jobs} if method == "cron.list" else {}

    @asynccontextmanager
    async def connect(*_):
        yield SimpleNamespace(release=Release(found.version), call_or_empty=answer)

    async def capture(user, sample, sources, announce):
        found.captures += 1
        tools = [{"name": "exec", "description": "Run.", "parameters": {"type": "object"}}]
        return {
            source.key: Prompt(system=f"The till has {own_work.SECRET}. " + "Be brief. " * 4000, tools=tools)
            for source in sources
        }

    monkeypatch.setattr(sampling.client, "connect", connect)
    monkeypatch.setattr(prompts, "capture_prompts", capture)
    monkeypatch.delenv("OPENROUTER_API_KEY", raising=False)
    with Simulator(own_work.build_behaviour()) as model:
        yield (found := Sessions(tmp_path, model))


@pytest.fixture
def run(clawprof):
    def replay(model, *more, name="r"):
        done = clawprof(
            "suite", "run", "mine", "--model", f"shop/{model}", "--yes", "--json", "--run-name", name, *more
        )
        assert done.code == 0, done.err
        return done.json

    return replay
