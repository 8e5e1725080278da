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
from .path_mapping import PathMapping, real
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


def _skill_files(folder: Path) -> list[str]:
    """A skill's other files are read only when it is used, and no test uses one."""
    if os.path.isfile(folder / "SKILL.md"):
        return ["SKILL.md"]
    return [e.name for e in os.scandir(folder) if e.name[0] != "." and e.name != "node_modules" and os.path.isdir(e)]


def _bring_skills(original: SourceSetup, mirror: PathMapping) -> None:
    where, workspace = original.user.where, original.workspace
    roots = [workspace / "skills", workspace / ".agents" / "skills", where.state / "skills"]
    roots.append(where.state / "agents" / original.agent / "agent" / "workshop-skills")
    if where.state == where.home / ".openclaw":
        roots.append(where.home / ".agents" / "skills")
    roots += [real(where.expand(name)) for name in get_strings(original.user.data, "skills", "load", "extraDirs")]
    for root in roots:
        mirror.bring(root, _skill_files)


def _bring_prompt_files(original: SourceSetup, mirror: PathMapping) -> None:
    workspace, hook = real(original.workspace), get_dict(original.user.data, *config_filter.EXTRA_FILES)
    files = [workspace / name for name in _PROMPT_FILES]
    for pattern in (pattern for key in ("paths", "patterns", "files") for pattern in get_strings(hook, key)):
        with suppress(ValueError, NotImplementedError, OSError):  # OpenClaw skips such a pattern too.
            files += [file for file in islice(workspace.glob(pattern), _MAX_EXTRA_FILES) if file.name in _PROMPT_FILES]
    for file in files:
        mirror.bring(file)
    if os.path.exists(workspace / ".git"):  # The prompt has two more lines in a repository.
        with writing.writing_to(mirror.place(workspace)):
            (mirror.place(workspace) / ".git").mkdir(parents=True, exist_ok=True)


def furnish(original: SourceSetup, home: Path) -> PopulatedHome:
    user, mirror, silenced = original.user, PathMapping(original, home), plugin_denylist.silenced(original)
    if original.programs == "off":
        silenced |= set(user_programs.plugins(original))
    wanted = [one for one in installed_plugins.installed(original) if one.id not in silenced and not one.named]
    _bring_prompt_files(original, mirror)
    _bring_skills(original, mirror)
    for extension in wanted:
        mirror.bring(extension.project or extension.folder)
    muted = config_filter.muted(original, silenced)
    muted = ConfigPathRewriter(mirror, user.where)(
        user_programs.left_out(muted) if original.programs == "off" else muted
    )
    workspace = mirror.place(real(original.workspace))
    own = [Setting((*(original.own_key or ("agents", "defaults")), "workspace"), str(workspace))]
    if os.path.exists(workspace / "AGENTS.md"):  # Or a new state would bring back the files of the first day.
        own.append(Setting(("agents", "defaults", "skipBootstrap"), True))
    for name, provider in get_dict(muted, "secrets", "providers").items():
        if get_string(provider, "source") == "exec" and "HOME" in get_strings(
            provider, "passEnv"
        ):  # Its vault is there.
            own.append(Setting(("secrets", "providers", name, "env", "HOME"), str(user.where.home)))
            passed = [variable for variable in get_strings(provider, "passEnv") if variable != "HOME"]
            own.append(Setting(("secrets", "providers", name, "passEnv"), passed))
    stored, variables = api_keys.lent(original)
    settings = config_file.merged(edits.applied(muted, own), stored)
    if loaded := [str(mirror.place(one.folder)) for one in wanted if one.project]:
        settings = config_file.merged(settings, {"plugins": {"load": {"paths": loaded}}})
    env = plugin_denylist.harmless(user.env, silenced)
    if original.programs == "off":
        env = {name: value for name, value in env.items() if name not in user_programs.STARTING_VARIABLES}
    for path in map(Path, env.values()):  # Within a longer text, a path ends at its first space.
        if path.is_absolute() and os.path.isfile(path) and mirror.is_guarded(path):
            mirror.bring_file(path)
    env = {
        name: value if name == "PATH" else mirror.redirected(value, mirror.bring_file) for name, value in env.items()
    }
    if os.path.isfile(user.where.home / ".npmrc"):  # An MCP server that npx starts needs the user's registry.
        env.setdefault("NPM_CONFIG_USERCONFIG", str(user.where.home / ".npmrc"))
    return PopulatedHome(edits.without(settings, original.rejected), env | variables)
