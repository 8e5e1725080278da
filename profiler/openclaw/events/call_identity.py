"""Tell whether two tool calls ask for the same thing, and whether a call changes anything."""

import json
import posixpath
import shlex
from contextlib import suppress
from dataclasses import dataclass

from ...core.json_access import Json, get_dict, get_string
from .tools import get_wrapped_name, normalize_tool_name

_READ_ONLY = {
    *("read", "ls", "find", "grep", "Grep", "Glob", "web_search", "web_fetch", "memory_search", "memory_get"),
    *("tool_search", "tool_describe", "session_status", "sessions_list", "sessions_history", "agents_list"),
}
# These say how long to wait for a result, or how to label it, and leave the result as it is.
_INCIDENTAL = {
    "exec": {"timeout", "timeoutSeconds", "yieldMs", "title", "description"},
    "sessions_spawn": {"label"},
}
_PATH_KEYS = {"path", "file_path", "workdir"}


def _convert_codex_command(arguments: Json) -> Json:
    """Codex records a command inside the shell call that ran it, as in `/bin/bash -lc 'ls'`."""
    converted = {"workdir" if key == "cwd" else key: value for key, value in arguments.items()}
    with suppress(ValueError):
        shell, flag, command = shlex.split(get_string(arguments, "command"))
        if posixpath.basename(shell) in ("bash", "zsh", "sh") and flag in ("-lc", "-c"):
            converted["command"] = command
    return converted


def unwrap_call(name: str, arguments: Json) -> tuple[str, Json]:
    """Return the tool that does the work, under OpenClaw's name for it, and its arguments."""
    if wrapped := get_wrapped_name(name, arguments):
        name, arguments = wrapped, get_dict(arguments, "args")
    return normalize_tool_name(name, arguments), _convert_codex_command(arguments) if name == "bash" else arguments


def wrap_call(name: str, arguments: Json) -> tuple[str, Json]:
    """Return the call through which a model reaches a tool that is behind tool search."""
    return "tool_call", {"id": name, "args": arguments}


def only_reads(name: str, arguments: Json) -> bool:
    return unwrap_call(name, arguments)[0] in _READ_ONLY


@dataclass(frozen=True)
class CallIdentifier:
    workspace: str
    home: str

    def _resolve(self, path: str) -> str:
        path = self.home + path[1:] if path.startswith("~/") else path
        return posixpath.normpath(posixpath.join(self.workspace, path))

    def identify(self, name: str, arguments: Json) -> str:
        """Return a text that two calls share only if one's result would answer the other."""
        name, arguments = unwrap_call(name, arguments)
        kept: Json = {}
        for key, value in arguments.items():
            if key in _PATH_KEYS and isinstance(value, str):
                kept[key.removeprefix("file_")] = self._resolve(value.strip())
            elif key not in _INCIDENTAL.get(name, ()) and value is not None:
                kept[key] = value.strip() if isinstance(value, str) else value
        if kept.get("workdir") == self._resolve("."):
            del kept["workdir"]
        return json.dumps([name, kept], sort_keys=True)
