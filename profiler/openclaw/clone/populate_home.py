"""Fill a copy's home with prompt files, skills and plugins, and work out its settings and variables."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ...core import reading, writing
from ...core.json_access import Json, get_dict, get_string, get_strings
from ..config import config_file, edits
from ..config.setting import Setting
from . import api_keys, config_filter, installed_plugins, mock_route, plugin_denylist, plugin_trace, user_programs
from .agent_files import PROMPT_FILES, list_skill_roots
from .config_paths import ConfigPathRewriter
from .path_mapping import PathMapping, resolve_links
from .source_setup import SourceSetup

_MAX_EXTRA_FILES = 1000


@dataclass(frozen=True)
class PopulatedHome:
    settings: Json = field(repr=False)
    env: dict[str, str] = field(repr=False)
    workspace: Path


def _list_skill_files(folder: Path) -> list[str]:
    """List what to copy from a skills folder. Of a skill, only SKILL.md is needed, as no test uses the skill itself."""
    if os.path.isfile(folder / "SKILL.md"):
        return ["SKILL.md"]
    return [e.name for e in os.scandir(folder) if e.name[0] != "." and e.name != "node_modules" and os.path.isdir(e)]


def _copy_prompt_files(setup: SourceSetup, mapping: PathMapping) -> None:
    workspace, hook = resolve_links(setup.workspace), get_dict(setup.user_config.data, *config_filter.EXTRA_FILES_HOOK)
    files = [workspace / name for name in PROMPT_FILES]
    for pattern in (pattern for key in ("paths", "patterns", "files") for pattern in get_strings(hook, key)):
        with suppress(ValueError, NotImplementedError, OSError):  # OpenClaw skips such a pattern too.
            files += [file for file in islice(workspace.glob(pattern), _MAX_EXTRA_FILES) if file.name in PROMPT_FILES]
    for file in files:
        mapping.copy(file)
    if os.path.exists(workspace / ".git"):  # The prompt has two more lines in a repository.
        with writing.report_write_errors(mapping.map_path(workspace)):
            (mapping.map_path(workspace) / ".git").mkdir(parents=True, exist_ok=True)


def _write_install_lists(plugins: list[installed_plugins.InstalledPlugin], mapping: PathMapping) -> None:
    """Write the lists from which OpenClaw learns that a plugin came from npm. Without one, it does not trust Codex."""
    for modules in {plugin.project for plugin in plugins if plugin.project and plugin.project.name == "node_modules"}:
        listed = get_dict(reading.read_object_or_empty(modules.with_name("package.json")), "dependencies")
        kept = {name: listed[name] for name in listed if any(plugin.folder == modules / name for plugin in plugins)}
        path = mapping.map_path(modules.with_name("package.json"))
        writing.write_atomically(path, writing.format_json({"private": True, "dependencies": kept}))


def _needs_load_path(plugin: installed_plugins.InstalledPlugin, setup: SourceSetup) -> bool:
    """Say whether only the user's install records lead to the plugin. A load path would cost it its trust."""
    if plugin.project is None:
        return False
    is_in_project = plugin.project.parent.name != "npm"
    return plugin.project.name != "node_modules" or (is_in_project and not setup.release.has_npm_projects)


def populate(setup: SourceSetup, home: Path) -> PopulatedHome:
    user_config, mapping = setup.user_config, PathMapping(setup, home)
    denied_plugins = plugin_denylist.find_denied_plugins(setup)
    if setup.programs == "off":
        denied_plugins |= set(user_programs.find_plugin_ids(setup))
    plugins = [
        plugin
        for plugin in installed_plugins.find_plugins(setup)
        if plugin.id not in denied_plugins and not plugin.load_path
    ]
    _copy_prompt_files(setup, mapping)
    for root in list_skill_roots(setup):
        mapping.copy(root, _list_skill_files)
    for plugin in plugins:
        mapping.copy(plugin.project or plugin.folder)
    _write_install_lists(plugins, mapping)
    for folder in user_programs.list_hook_folders(setup):
        mapping.copy(folder)
    config = config_filter.filter_config(setup, denied_plugins)
    if setup.programs == "off":
        config = user_programs.remove_programs(config)
    config = ConfigPathRewriter(mapping, user_config.locations)(config)
    workspace = mapping.map_path(resolve_links(setup.workspace))
    overrides = [Setting((*(setup.agent_key or ("agents", "defaults")), "workspace"), str(workspace))]
    # Otherwise a new state folder would make OpenClaw recreate its first-run files.
    if os.path.exists(workspace / "AGENTS.md"):
        overrides.append(Setting(("agents", "defaults", "skipBootstrap"), True))
    for name, provider in get_dict(config, "secrets", "providers").items():
        if get_string(provider, "source") == "exec" and "HOME" in get_strings(provider, "passEnv"):
            # The command needs the user's real home, where its vault is.
            overrides.append(Setting(("secrets", "providers", name, "env", "HOME"), str(user_config.locations.home)))
            passed = [variable for variable in get_strings(provider, "passEnv") if variable != "HOME"]
            overrides.append(Setting(("secrets", "providers", name, "passEnv"), passed))
    key_settings, key_env = ({}, {}) if setup.mock_url else api_keys.read_stored_keys(setup)
    settings = config_file.deep_merge(edits.apply_settings(config, overrides), key_settings)
    if load_paths := [str(mapping.map_path(plugin.folder)) for plugin in plugins if _needs_load_path(plugin, setup)]:
        settings = config_file.deep_merge(settings, {"plugins": {"load": {"paths": load_paths}}})
    env = plugin_denylist.filter_env(user_config.env, denied_plugins)
    if setup.programs == "off":
        env = {name: value for name, value in env.items() if name not in user_programs.CODE_LOADING_VARIABLES}
    # Check whole values first: `rewrite_paths` ends a path at its first space.
    for path in map(Path, env.values()):
        if path.is_absolute() and os.path.isfile(path) and mapping.is_protected(path):
            mapping.copy_small_file(path)
    env = {
        name: value if name == "PATH" else mapping.rewrite_paths(value, mapping.copy_small_file)
        for name, value in env.items()
    }
    if os.path.isfile(
        user_config.locations.home / ".npmrc"
    ):  # An MCP server that npx starts needs the user's registry.
        env.setdefault("NPM_CONFIG_USERCONFIG", str(user_config.locations.home / ".npmrc"))
    if setup.mock_url:
        settings = plugin_trace.mark_servers(mock_route.route_config(setup, settings, setup.mock_url))
        env = mock_route.route_env(setup, env, home, setup.mock_url)
    return PopulatedHome(edits.remove_keys(settings, setup.rejected_keys), env | key_env, workspace)
