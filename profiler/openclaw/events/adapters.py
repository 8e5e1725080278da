"""Choose the adapter for a turn."""

from .claude_code import ClaudeCode
from .codex import Codex
from .messages import CLAUDE_CODE, CODEX, OWN_RUNTIME, Message
from .own_runtime import OwnRuntime
from .runtime import Runtime
from .tools import normalize_tool_name

_ADAPTERS = {OWN_RUNTIME: OwnRuntime, CODEX: Codex, CLAUDE_CODE: ClaudeCode}
KNOWN_RUNTIMES = tuple(_ADAPTERS)


def normalize_runtime_name(configured: str) -> str:
    """Return the runtime's canonical name. It goes into the result file, so it is sanitised like a tool's name."""
    return OWN_RUNTIME if configured in ("", "auto", "pi") else normalize_tool_name(configured)


def choose_adapter(messages: list[Message], expected: str) -> Runtime:
    """Choose the adapter by the messages before the config, as a turn may have fallen back to another runtime."""
    replies = [message for message in messages if message.kind == "model"]
    name = normalize_runtime_name(next((m.runtime for m in reversed(replies or messages) if m.runtime), "") or expected)
    if name in KNOWN_RUNTIMES and replies and not replies[-1].runtime:
        name = OWN_RUNTIME
    return _ADAPTERS.get(name, Runtime)(name)
