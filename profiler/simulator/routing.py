"""Call an OpenClaw tool in whichever way the request offers, so that a script only has to name the tool."""

import json

from ..core.json_access import Json, get_string
from .chat import Request
from .generation import GeneratedToolCall

_MCP_PREFIX = "mcp__openclaw__"
_CODE_MODE_SCRIPT = "const r = await {name}({arguments}); return r.aggregated ?? r.content ?? r;"
_CODEX_SCRIPT = """const own = ALL_TOOLS.find(t => t.name === {name} || t.name.endsWith("__" + {name}));
const shell = {command} && tools.exec_command;
const r = await (shell ? shell({{cmd: {command}, yield_time_ms: {wait}}}) : tools[own.name]({arguments}));
text(shell ? r.output : r);"""


def route_tool_call(name: str, arguments: Json, request: Request) -> GeneratedToolCall:
    offered = request.offered_tools
    if request.chat.get("free_form_exec"):
        return _route_through_codex(name, arguments)
    if "Bash" in offered or any(tool.startswith(_MCP_PREFIX) for tool in offered):
        return _route_through_claude_code(name, arguments, offered)
    if "wait" in offered and name != "wait":
        return GeneratedToolCall("exec", {"code": _CODE_MODE_SCRIPT.format(name=name, arguments=json.dumps(arguments))})
    if name not in offered and "tool_call" in offered:
        return GeneratedToolCall("tool_call", {"id": name, "args": arguments})
    return GeneratedToolCall(name, arguments)


def _route_through_claude_code(name: str, arguments: Json, offered: set[str]) -> GeneratedToolCall:
    if name == "exec" and "Bash" in offered:
        return GeneratedToolCall("Bash", {"command": arguments["command"]})
    if name == "read" and "Read" in offered:
        return GeneratedToolCall("Read", {"file_path": arguments["path"]})
    return GeneratedToolCall(name if name in offered else _MCP_PREFIX + name, arguments)


def _route_through_codex(name: str, arguments: Json) -> GeneratedToolCall:
    """Wrap the call in a Codex script. Codex reads a file with its shell, where it has one."""
    commands = {"exec": get_string(arguments, "command"), "read": f'cat "{get_string(arguments, "path")}"'}
    values = {"name": name, "command": commands.get(name, ""), "arguments": arguments, "wait": 30_000}
    script = _CODEX_SCRIPT.format(**{key: json.dumps(value, ensure_ascii=False) for key, value in values.items()})
    return GeneratedToolCall("exec", script)
