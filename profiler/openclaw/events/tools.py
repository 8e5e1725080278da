"""Normalise a tool's name and its result, so that they are the same on every runtime."""

import json
import re
from contextlib import suppress
from typing import Any

from ...core.json_access import Json, get_dict, get_dicts, get_nested, get_string
from ...core.turn import CODE_MODE

# The stored record of a call that was made inside another.
NESTED_TOOL = "openclaw.nested-tool.v1"
_TOOL_NAME = re.compile(r"[\w.:-]{1,64}", re.ASCII)
_PENDING = {"running", "approval-pending"}
_NOT_OK = {"error", "failed", "forbidden", "timeout", "approval-unavailable", *_PENDING}
# Claude Code reaches OpenClaw's tools as those of an MCP server.
MCP_PREFIX = "mcp__openclaw__"
# The tools of Claude Code and Codex that do the job of one of OpenClaw's.
_NATIVE_TOOL_NAMES = {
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


def extract_text(message: Any, kind: str = "text") -> str:
    if isinstance(get_nested(message, "content"), str):
        return get_string(message, "content") if kind == "text" else ""
    return "".join(get_string(part, kind) for part in get_dicts(message, "content") if part.get("type") == kind)


def normalize_tool_name(name: str, arguments: Json | None = None) -> str:
    """Return OpenClaw's name for the tool, sanitised: a model can invent a name, and it goes into the result file."""
    if name == "exec" and get_string(arguments, "code") and not get_string(arguments, "command"):
        return CODE_MODE
    name = _NATIVE_TOOL_NAMES.get(name, name.removeprefix(MCP_PREFIX))
    return name if _TOOL_NAME.fullmatch(name) else "?"


def get_wrapped_name(name: str, arguments: Json) -> str:
    """Return the tool that a `tool_call` names, perhaps by an id such as `openclaw:core:web_search`, else nothing."""
    return get_string(arguments, "id").rpartition(":")[2] if name == "tool_call" else ""


def extract_result_text(result: Any) -> str:
    """Return a result's text. Claude Code gives a string or a list of blocks where OpenClaw gives a message."""
    return extract_text(result if isinstance(result, dict) else {"content": result})


def extract_result_details(result: Any) -> Json:
    """Return a result's details. Through another runtime, those of an OpenClaw tool arrive only as its text."""
    if isinstance(result, dict) and ("details" in result or "content" not in result):
        return get_dict(result.get("details", result))
    text = extract_result_text(result)
    with suppress(ValueError, RecursionError):
        return get_dict(json.loads(text))
    return {"exitCode": 1} if _EXIT_LINE.search(text) else {}


def has_succeeded(is_error: object, details: Json) -> bool:
    """Return whether a tool succeeded. A failed command, and a search without its key, do not set `isError`."""
    refused = is_error or details.get("error") or get_string(details, "status") in _NOT_OK
    return not refused and not details.get("exitCode")


def has_failed(is_error: object, details: Json) -> bool:
    """Return whether a tool failed. A command that went on in the background has neither failed nor succeeded."""
    return not has_succeeded(is_error, details) and (bool(is_error) or get_string(details, "status") not in _PENDING)
