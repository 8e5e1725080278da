"""List the plugins, MCP servers and hooks that the user has added to a set-up, and turn some of them off."""

from collections.abc import Iterable
from typing import Literal

from ...core.json_access import get_dict, get_strings
from ..config.setting import Setting
from ..events.messages import CODEX
from . import api_keys, installed_plugins, user_programs
from .config_filter import HOOKS
from .source_setup import SourceSetup

Extension = tuple[Literal["plugin", "mcp", "hook"], str]


def list_extensions(setup: SourceSetup) -> list[Extension]:
    """List those that a copy runs, and that a turn can do without."""
    providers = {model.partition("/")[0] for model in setup.models}
    installed = installed_plugins.find_plugins(setup)
    needed = {CODEX, *(one.id for one in installed if providers & set(get_strings(one.manifest, "providers")))}
    plugins = [
        name for name in user_programs.find_plugin_ids(setup) if name not in needed and setup.allows_plugin(name)
    ]
    with_login = api_keys.find_servers_with_login(setup.user_config)
    found: list[Extension] = [("plugin", name) for name in dict.fromkeys(plugins)]
    found += [("mcp", name) for name in user_programs.list_mcp_servers(setup) if name not in with_login]
    return found + [("hook", folder.name) for folder in user_programs.list_hook_folders(setup)]


def turn_off(setup: SourceSetup, extensions: Iterable[tuple[str, str]]) -> SourceSetup:
    slots, settings = get_dict(setup.user_config.data, "plugins", "slots"), []
    for kind, name in extensions:
        if kind == "mcp":
            settings.append(Setting(("mcp", "servers", name), None))
        else:
            settings.append(Setting((*(HOOKS if kind == "hook" else ("plugins",)), "entries", name, "enabled"), False))
            settings += [Setting(("plugins", "slots", slot), None) for slot in slots if slots[slot] == name]
    return setup.with_settings(settings)
