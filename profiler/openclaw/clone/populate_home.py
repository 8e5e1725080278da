"""Fill a copy's home with prompt files, skills and plugins, and work out its settings and variables."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ...core import writing
from ...core.json_access import Json, get_dict, get_string, get_strings
from ..config import config_file, edits
from ..config.setting import Setting
from . import api_keys, config_filter, installed_plugins, plugin_denylist, user_programs
from .config_paths import ConfigPathRewriter
from .path_mapping import PathMapping, resolve_links
from .source_setup import SourceSetup

_PROMPT_FILES = (
    *("AGENTS.md", "BOOTSTRAP.md", "HEARTBEAT.md", "IDENTITY.md", "MEMORY.md", "memory.md", "SOUL.md", "TOOLS.md"),
    "USER.md",
)
_MAX_EXTRA_FILES = 1000


@dataclass(frozen=True)
class PopulatedHome:
    settings: Json = field(repr=False)
    env: dict[str, str] = field(repr=False)


def _list_skill_files(folder: Path) -> list[str]:
    """List what to copy from a skills folder. Of a skill, only SKILL.md is needed, as no test uses the skill itself."""
    if os.path.isfile(folder / "SKILL.md"):
        return ["SKILL.md"]
    return [e.name for e in os.scandir(folder) if e.name[0] != "." and e.name != "node_modules" and os.path.isdir(e)]


def _copy_skills(setup: SourceSetup, mapping: PathMapping) -> None:
    locations, workspace = setup.user_config.locations, setup.workspace
    roots = [workspace / "skills", workspace / ".agents" / "skills", locations.state / "skills"]
    roots.append(locations.state / "agents" / setup.agent / "agent" / "workshop-skills")
    if locations.state == locations.home / ".openclaw":
        roots.append(locations.home / ".agents" / "skills")
    roots += [
        resolve_links(locations.expand(name))
        for name in get_strings(setup.user_config.data, "skills", "load", "extraDirs")
    ]
    for root in roots:
        mapping.copy(root, _list_skill_files)


def _copy_prompt_files(setup: SourceSetup, mapping: PathMapping) -> None:
    workspace, hook = resolve_links(setup.workspace), get_dict(setup.user_config.data, *config_filter.EXTRA_FILES_HOOK)
    files = [workspace / name for name in _PROMPT_FILES]
    for pattern in (pattern for key in ("paths", "patterns", "files") for pattern in get_strings(hook, key)):
        with suppress(ValueError, NotImplementedError, OSError):  # OpenClaw skips such a pattern too.
            files += [file for file in islice(workspace.glob(pattern), _MAX_EXTRA_FILES) if file.name in _PROMPT_FILES]
    for file in files:
        mapping.copy(file)
    if os.path.exists(workspace / ".git"):  # The prompt has two more lines in a repository.
        with writing.report_write_errors(mapping.map_path(workspace)):
            (mapping.map_path(workspace) / ".git").mkdir(parents=True, exist_ok=True)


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
    _copy_skills(setup, mapping)
    for plugin in plugins:
        mapping.copy(plugin.project or plugin.folder)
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
    key_settings, key_env = api_keys.read_stored_keys(setup)
    settings = config_file.deep_merge(edits.apply_settings(config, overrides), key_settings)
    if load_paths := [str(mapping.map_path(plugin.folder)) for plugin in plugins if plugin.project]:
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
    return PopulatedHome(edits.remove_keys(settings, setup.rejected_keys), env | key_env)
