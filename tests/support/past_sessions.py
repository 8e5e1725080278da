"""Give a gateway a past: invented sessions, written as the files of 2026.7.1-2 and imported by OpenClaw itself."""

import json
import subprocess
import time
import uuid
from datetime import datetime, timezone

from profiler.core.json_access import Json
from profiler.openclaw.releases import Release
from tests.support.rig import Rig

SECRET = "my-bank-pin-is-4471"
PHONE = "+15550100"
TURNS = 3
# Of each turn: two model calls and a search between them.
TOKENS_A_TURN = 2 * 20_050
USD_A_TURN = 0.02
_KEYS = (f"whatsapp:direct:{PHONE}{{}}", "cron:job-{}", "subagent:{}", f"telegram:direct:{PHONE}{{}}")


def _rows(began: int, failing: bool) -> list[tuple[int, Json]]:
    """A turn's messages, and when each was written."""
    usage = {"input": 2000, "cacheRead": 18_000, "cacheWrite": 0, "output": 50, "totalTokens": 20_050}
    model = {"role": "assistant", "api": "openai-completions", "provider": "simulated", "model": "paced"}
    model_call = model | {"usage": usage | {"cost": {"total": USD_A_TURN / 2}}}
    search = {"type": "toolCall", "id": f"c{began}", "name": "web_search", "arguments": {"query": SECRET}}
    text = [{"type": "text", "text": f"{SECRET} " * 100}]
    found = {"role": "toolResult", "toolCallId": f"c{began}", "toolName": "web_search", "content": text}
    return [
        (began, {"role": "user", "content": SECRET, "timestamp": began}),
        (began + 1300, model_call | {"content": [search], "stopReason": "toolUse", "timestamp": began + 300}),
        (began + 3300, found | {"isError": failing, "timestamp": began + 3300}),
        (began + 5000, model_call | {"content": text, "stopReason": "stop", "timestamp": began + 3300}),
    ]


def _iso(at: int) -> str:
    return datetime.fromtimestamp(at / 1000, timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def furnish(rig: Rig, version: str, sessions: int, damaged: int = 0) -> None:
    """Spread over the last six days. The first search of each session fails."""
    folder = rig.gateway.home / ".openclaw" / "agents" / "main" / "sessions"
    folder.mkdir(parents=True)
    index, now = {}, int(time.time() * 1000)
    for number in range(sessions + damaged):
        name, began = str(uuid.uuid4()), now - 3_600_000 - number * 6 * 86_400_000 // (sessions + damaged)
        lines: list[Json] = [{"type": "session", "version": 3, "id": name, "timestamp": _iso(began), "cwd": "/"}]
        for at, message in (row for turn in range(TURNS) for row in _rows(began + turn * 60_000, turn == 0)):
            parent = lines[-1]["id"] if lines[1:] else None
            entry = {"type": "message", "id": f"{len(lines):08x}", "parentId": parent, "timestamp": _iso(at)}
            lines.append(entry | {"message": message})
        text = "".join(json.dumps(line) + "\n" for line in lines)
        (folder / f"{name}.jsonl").write_text(text if number < sessions else text[: text.index("\n") + 40])
        row = {"sessionId": name, "updatedAt": began + TURNS * 60_000, "totalTokens": 20_000, "totalTokensFresh": True}
        index[f"agent:main:{_KEYS[number % len(_KEYS)].format(number)}"] = row | {"inputTokens": 2000}
    (folder / "sessions.json").write_text(json.dumps(index))
    if Release(version).stores_in_sqlite:
        command = rig.gateway.build_command("doctor", "--session-sqlite", "import", "--session-sqlite-all-agents")
        subprocess.run(command, env=rig.gateway.env, cwd=rig.gateway.home, capture_output=True, check=True)
