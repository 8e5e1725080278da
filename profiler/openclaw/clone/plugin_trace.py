"""Set up `tracer.cjs` in a copy that runs on a mock model, and read what it has recorded."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from ...core import writing
from ...core.addresses import is_valid_url
from ...core.json_access import Json, get_dict, get_number, get_string, get_strings
from ..config import edits
from ..config.setting import Setting
from . import installed_plugins
from .source_setup import SourceSetup

SERVER_VARIABLE = "CLAWPROF_MCP_SERVER"
# OpenClaw starts these hooks and goes on, so only the part before their first `await` delays a turn.
_UNAWAITED_HOOKS = (
    *("message_received", "message:received", "message:preprocessed", "session_start", "session_end", "llm_input"),
    *("model_call_started", "subagent_spawned", "subagent_progress", "service", "model_call_ended", "llm_output"),
    *("agent_end", "after_tool_call", "message_sent", "message:sent", "subagent_ended", "gateway_start"),
)


@dataclass(frozen=True)
class TracedCall:
    """A call of a plugin's hook, or the start of an MCP server. Times are Unix milliseconds."""

    kind: Literal["plugin", "mcp"]
    owner: str
    hook: str
    at: float
    waited_until: float | None  # None while it runs.
    texts: tuple[str, ...]  # What it returned, which may be in the prompt.
    tools: tuple[str, ...]


def _format_address(url: str) -> str:
    parts = urlsplit(url)
    host = "127.0.0.1" if parts.hostname in ("localhost", "::1") else parts.hostname
    return f"{host}:{parts.port or (443 if parts.scheme == 'https' else 80)}"


def mark_servers(config: Json) -> Json:
    """Give each MCP server that is a command a variable, by which the tracer knows its process."""
    servers = get_dict(config, "mcp", "servers")
    commands = [name for name in servers if get_string(servers, name, "command")]
    return edits.apply_settings(config, [Setting(("mcp", "servers", n, "env", SERVER_VARIABLE), n) for n in commands])


class PluginTrace:
    def __init__(self, folder: Path, setup: SourceSetup, config: Json, gateway_port: int) -> None:
        """Write the tracer and its settings into `folder`."""
        self.script, self._file, self._read_bytes = folder / "tracer.cjs", folder / "trace.jsonl", 0
        # The plugins that were `refused` a service, that started a `program`, and whose hook `threw` an error.
        self.plugins: dict[str, set[str]] = {"refused": set(), "program": set(), "threw": set()}
        servers = get_dict(config, "mcp", "servers")
        urls = {name: url for name in servers if is_valid_url(url := get_string(servers, name, "url"))}
        settings = {
            "file": str(self._file),
            "allowed": [f"127.0.0.1:{gateway_port}", *map(_format_address, (str(setup.mock_url), *urls.values()))],
            "pluginFolders": {plugin.id: plugin.folder.name for plugin in installed_plugins.find_plugins(setup)},
            "serverVariable": SERVER_VARIABLE,
            "serverUrls": urls,
        }
        for name in (self.script.name, "network_guard.cjs"):
            writing.write_atomically(folder / name, Path(__file__).with_name(name).read_bytes())
        writing.write_atomically(folder / "tracer.json", json.dumps(settings), private=True)
        writing.write_atomically(self._file, "", private=True)

    def read_calls(self) -> list[TracedCall]:
        """Return the calls that have begun or ended since the last reading."""
        with self._file.open("rb") as file:
            file.seek(self._read_bytes)
            whole_lines, newline, _ = file.read().rpartition(b"\n")
        self._read_bytes += len(whole_lines + newline)
        return self._parse(map(json.loads, whole_lines.splitlines()))

    def _parse(self, entries: Iterable[Json]) -> list[TracedCall]:
        calls: dict[tuple[str, str, float], TracedCall] = {}
        for entry in entries:
            kind, owner, hook = (get_string(entry, key) for key in ("kind", "owner", "hook"))
            if kind in self.plugins:
                self.plugins[kind].add(owner)
                continue
            calls[owner, hook, entry["at"]] = TracedCall(
                "mcp" if kind == "server" else "plugin",
                owner,
                hook,
                entry["at"],
                get_number(entry, "returned" if hook in _UNAWAITED_HOOKS else "end"),
                tuple(get_strings(entry, "texts")),
                tuple(get_strings(entry, "tools")),
            )
        return list(calls.values())
