"""A tool's name and its result, in the same terms on every runtime."""

import json
import re
from contextlib import suppress
from typing import Any

from ...core.json_access import Json, dig, get_dict, get_dicts, get_string
from ...core.turn import CODE_MODE

# The stored record of a call that was made inside another.
NESTED_TOOL = "openclaw.nested-tool.v1"
_TOOL_NAME = re.compile(r"[\w.:-]{1,64}", re.ASCII)
_UNFINISHED = {"error", "failed", "forbidden", "timeout", "running", "approval-pending", "approval-unavailable"}
# Claude Code reaches OpenClaw's tools as those of an MCP server.
_MCP_PREFIX = "mcp__openclaw__"
# The tools of Claude Code and Codex that do the job of one of OpenClaw's.
_NATIVE = {
    "Bash": "exec",
    "bash": "exec",
    "Read": "read",
    "Write": "write",
    "Edit": "edit",
    "WebSearch": "web_search",
    "WebFetch": "web_fetch",
    "ToolSearch": "tool_search",
}
# Codex's events give only the text of a command's result.
_EXIT_LINE = re.compile(r"\(Command exited with code [1-9]\d*\)\s*\Z")


def text_of(message: Any, kind: str = "text") -> str:
    if isinstance(dig(message, "content"), str):
        return get_string(message, "content") if kind == "text" else ""
    return "".join(get_string(part, kind) for part in get_dicts(message, "content") if part.get("type") == kind)


def tool_name(name: str, arguments: Json | None = None) -> str:
    """OpenClaw's name for the tool. A model can invent one, and it goes into the result file."""
    if name == "exec" and get_string(arguments, "code") and not get_string(arguments, "command"):
        return CODE_MODE
    name = _NATIVE.get(name, name.removeprefix(_MCP_PREFIX))
    return name if _TOOL_NAME.fullmatch(name) else "?"


def wrapped_name(name: str, arguments: Json) -> str:
    """The tool that a `tool_call` asks for, by its name or by an id such as `openclaw:core:web_search`. Else empty."""
    return get_string(arguments, "id").rpartition(":")[2] if name == "tool_call" else ""


def result_text(result: Any) -> str:
    """Claude Code gives a string or a list of blocks where OpenClaw gives a message."""
    return text_of(result if isinstance(result, dict) else {"content": result})


def result_details(result: Any) -> Json:
    """Through another runtime, the details of an OpenClaw tool's result arrive only as its text."""
    if isinstance(result, dict) and ("details" in result or "content" not in result):
        return get_dict(result.get("details", result))
    text = result_text(result)
    with suppress(ValueError, RecursionError):
        return get_dict(json.loads(text))
    return {"exitCode": 1} if _EXIT_LINE.search(text) else {}


def succeeded(is_error: object, details: Json) -> bool:
    """`isError` is not enough: a failed command, and a search without its key, both come back without it."""
    refused = is_error or details.get("error") or get_string(details, "status") in _UNFINISHED
    return not refused and not details.get("exitCode")
