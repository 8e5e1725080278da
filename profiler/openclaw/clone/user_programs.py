"""The user's own programs that a copy would start, and a config without them."""

from typing import Any

from ...core.json_access import Json, get_dict, get_string
from . import installed_plugins, plugin_denylist
from .source_setup import SourceSetup

# Wherever these stand in a config, they name a command or load code.
_STARTING_KEYS = ("localService", "cliBackends", "shellEnv")
STARTING_VARIABLES = ("NODE_OPTIONS", "BASH_ENV", "LD_PRELOAD")


def mcp_servers(original: SourceSetup) -> list[str]:
    servers = get_dict(original.user.data, "mcp", "servers")
    return sorted(name for name in servers if get_dict(servers, name).get("enabled") is not False)


def plugins(original: SourceSetup) -> list[str]:
    silenced = plugin_denylist.silenced(original)
    return [one.id for one in installed_plugins.installed(original) if one.id not in silenced]


def names(original: SourceSetup) -> list[str]:
    data = original.user.data
    secrets, providers = get_dict(data, "secrets", "providers"), get_dict(data, "models", "providers")
    commands = [name for name in secrets if get_string(secrets, name, "source") == "exec"]
    commands += [name for name in providers if get_dict(providers, name, "localService")]
    return [*plugins(original), *mcp_servers(original), *commands]


def _without_commands(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_commands(item) for item in value]
    if get_string(value, "source") == "exec" and get_string(value, "id"):  # A secret that a command gives.
        return "not-read"
    if not isinstance(value, dict):
        return value
    kept = {name: item for name, item in value.items() if name not in _STARTING_KEYS}
    return {
        name: _without_commands(item)
        for name, item in kept.items()
        if get_string(item, "source") != "exec" or get_string(item, "id")
    }


def left_out(config: Json) -> Json:
    """The plugins' own folders must stay out of the copy too."""
    config = get_dict(_without_commands(config))
    get_dict(config, "plugins").pop("load", None)
    get_dict(config, "secrets", "defaults").pop("exec", None)
    config.pop("mcp", None)
    return config
