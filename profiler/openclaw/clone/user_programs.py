"""List the user's own programs that a copy would start, and remove them from a config."""

from pathlib import Path
from typing import Any

from ...core.json_access import Json, get_dict, get_string, get_strings
from . import installed_plugins, plugin_denylist
from .source_setup import SourceSetup

# Wherever these keys appear in a config, they name a command or load code.
_COMMAND_KEYS = ("localService", "cliBackends", "shellEnv")
CODE_LOADING_VARIABLES = ("NODE_OPTIONS", "BASH_ENV", "LD_PRELOAD")


def list_mcp_servers(setup: SourceSetup) -> list[str]:
    servers = get_dict(setup.user_config.data, "mcp", "servers")
    return sorted(name for name in servers if get_dict(servers, name).get("enabled") is not False)


def find_plugin_ids(setup: SourceSetup) -> list[str]:
    denied_plugins = plugin_denylist.find_denied_plugins(setup)
    return [plugin.id for plugin in installed_plugins.find_plugins(setup) if plugin.id not in denied_plugins]


def list_hook_folders(setup: SourceSetup) -> list[Path]:
    """List the folders of the hooks that the user has added, if a copy is to run them."""
    settings, locations = get_dict(setup.user_config.data, "hooks", "internal"), setup.user_config.locations
    if not (setup.runs_hooks and settings) or settings.get("enabled") is False:
        return []
    roots = [locations.state / "hooks", setup.workspace / "hooks"]
    roots += map(locations.expand, get_strings(settings, "load", "extraDirs"))
    found = (file.parent for root in roots for file in sorted(root.glob("*/HOOK.md")))
    return [folder for folder in found if get_dict(settings, "entries", folder.name).get("enabled") is not False]


def find_program_names(setup: SourceSetup) -> list[str]:
    data = setup.user_config.data
    secrets, providers = get_dict(data, "secrets", "providers"), get_dict(data, "models", "providers")
    commands = [name for name in secrets if get_string(secrets, name, "source") == "exec"]
    commands += [name for name in providers if get_dict(providers, name, "localService")]
    return [*find_plugin_ids(setup), *list_mcp_servers(setup), *(f.name for f in list_hook_folders(setup)), *commands]


def _remove_commands(value: Any) -> Any:
    if isinstance(value, list):
        return [_remove_commands(item) for item in value]
    if get_string(value, "source") == "exec" and get_string(value, "id"):  # A secret that a command gives.
        return "not-read"
    if not isinstance(value, dict):
        return value
    kept = {name: item for name, item in value.items() if name not in _COMMAND_KEYS}
    return {
        name: _remove_commands(item)
        for name, item in kept.items()
        if get_string(item, "source") != "exec" or get_string(item, "id")
    }


def remove_programs(config: Json) -> Json:
    """Return `config` without the user's programs. The caller must also keep the plugins' folders out of the copy."""
    config = get_dict(_remove_commands(config))
    get_dict(config, "plugins").pop("load", None)
    get_dict(config, "secrets", "defaults").pop("exec", None)
    config.pop("mcp", None)
    return config
