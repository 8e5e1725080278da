"""Read the first prompt's size for the chat that started this process, if Codex or Claude Code runs that chat.

OpenClaw stores nothing of such a turn until it ends, but the runtime's own log has each call as it happens.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from ..core.json_access import get_count
from .events import claude_log


def read_first_prompt_tokens() -> int | None:
    if session := os.environ.get("CLAUDE_CODE_SESSION_ID"):
        return next(
            (call.usage.prompt for call in claude_log.read({session}, os.environ).calls if call.usage.prompt), None
        )
    thread, home = os.environ.get("CODEX_THREAD_ID", ""), os.environ.get("CODEX_HOME")
    if not (home and re.fullmatch(r"[\w-]+", thread)):
        return None
    with suppress(OSError, ValueError):
        for path in Path(home).glob(f"sessions/*/*/*/rollout-*-{thread}.jsonl"):
            with path.open("rb") as file:
                entries = (json.loads(line) for line in file if b'"token_count"' in line)
                counts = (get_count(entry, "payload", "info", "last_token_usage", "input_tokens") for entry in entries)
                return next(filter(None, counts), None)
    return None
