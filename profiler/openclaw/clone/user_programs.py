"""The user's own programs that a copy would start, and a config without them."""

from typing import Any

from ...core.json_access import Json, string, table
from . import installed_plugins, plugin_denylist
from .source_setup import Original

# Wherever these stand in a config, they name a command or load code.
_STARTING_KEYS = ("localService", "cliBackends", "shellEnv")
STARTING_VARIABLES = ("NODE_OPTIONS", "BASH_ENV", "LD_PRELOAD")


def mcp_servers(original: Original) -> list[str]:
    servers = table(original.user.data, "mcp", "servers")
    return sorted(name for name in servers if table(servers, name).get("enabled") is not False)


def plugins(original: Original) -> list[str]:
    silenced = plugin_denylist.silenced(original)
    return [one.id for one in installed_plugins.installed(original) if one.id not in silenced]


def names(original: Original) -> list[str]:
    data = original.user.data
    secrets, providers = table(data, "secrets", "providers"), table(data, "models", "providers")
    commands = [name for name in secrets if string(secrets, name, "source") == "exec"]
    commands += [name for name in providers if table(providers, name, "localService")]
    return [*plugins(original), *mcp_servers(original), *commands]


def _without_commands(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_commands(item) for item in value]
    if string(value, "source") == "exec" and string(value, "id"):  # A secret that a command gives.
        return "not-read"
    if not isinstance(value, dict):
        return value
    kept = {name: item for name, item in value.items() if name not in _STARTING_KEYS}
    return {
        name: _without_commands(item)
        for name, item in kept.items()
        if string(item, "source") != "exec" or string(item, "id")
    }


def left_out(config: Json) -> Json:
    """The plugins' own folders must stay out of the copy too."""
    config = table(_without_commands(config))
    table(config, "plugins").pop("load", None)
    table(config, "secrets", "defaults").pop("exec", None)
    config.pop("mcp", None)
    return config
