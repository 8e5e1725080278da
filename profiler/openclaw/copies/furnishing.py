"""Fill a copy's home with prompt files, skills and plugins, and work out its settings and variables."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ...base import writing
from ...base.shapes import Json, string, table, words
from ...results.finding import Setting
from .. import config, edits, plugins
from . import keys, muting, outreach
from .mirror import Mirror, real
from .original import Original
from .paths import Redirector

_PROMPT_FILES = (
    *("AGENTS.md", "BOOTSTRAP.md", "HEARTBEAT.md", "IDENTITY.md", "MEMORY.md", "memory.md", "SOUL.md", "TOOLS.md"),
    "USER.md",
)
_MAX_EXTRA_FILES = 1000


@dataclass(frozen=True)
class Furnished:
    settings: Json = field(repr=False)
    env: dict[str, str] = field(repr=False)


def _skill_files(folder: Path) -> list[str]:
    """A skill's other files are read only when it is used, and no test uses one."""
    if os.path.isfile(folder / "SKILL.md"):
        return ["SKILL.md"]
    return [e.name for e in os.scandir(folder) if e.name[0] != "." and e.name != "node_modules" and os.path.isdir(e)]


def _bring_skills(original: Original, mirror: Mirror) -> None:
    where, workspace = original.user.where, original.workspace
    roots = [workspace / "skills", workspace / ".agents" / "skills", where.state / "skills"]
    roots.append(where.state / "agents" / original.agent / "agent" / "workshop-skills")
    if where.state == where.home / ".openclaw":
        roots.append(where.home / ".agents" / "skills")
    roots += [real(where.expand(name)) for name in words(original.user.data, "skills", "load", "extraDirs")]
    for root in roots:
        mirror.bring(root, _skill_files)


def _bring_prompt_files(original: Original, mirror: Mirror) -> None:
    workspace, hook = real(original.workspace), table(original.user.data, *muting.EXTRA_FILES)
    files = [workspace / name for name in _PROMPT_FILES]
    for pattern in (pattern for key in ("paths", "patterns", "files") for pattern in words(hook, key)):
        with suppress(ValueError, NotImplementedError, OSError):  # OpenClaw skips such a pattern too.
            files += [file for file in islice(workspace.glob(pattern), _MAX_EXTRA_FILES) if file.name in _PROMPT_FILES]
    for file in files:
        mirror.bring(file)
    if os.path.exists(workspace / ".git"):  # The prompt has two more lines in a repository.
        with writing.writing_to(mirror.place(workspace)):
            (mirror.place(workspace) / ".git").mkdir(parents=True, exist_ok=True)


def _installed(original: Original) -> tuple[list[Path], dict[Path, Path], dict[str, Path]]:
    """Plugins that OpenClaw finds by itself; those that it knows from its records, each with the project that holds
    its dependencies; and those that the config names."""
    where = original.user.where
    shelves = (where.state / "extensions", original.workspace / ".openclaw" / "extensions")
    found = [folder for shelf in shelves for folder in sorted(shelf.glob("[!.]*"))]
    recorded = {folder: folder for folder in sorted(where.state.glob("git/*/repo"))}
    for project in (where.state / "npm", *sorted(where.state.glob("npm/projects/*"))):
        names = table(plugins.read(project / "package.json"), "dependencies")
        recorded |= {project / "node_modules" / name: project / "node_modules" for name in names}
    named = {name: where.expand(name) for name in words(original.user.data, "plugins", "load", "paths")}
    return found, {folder: holder for folder, holder in recorded.items() if plugins.manifest(folder)}, named


def silenced(original: Original) -> set[str]:
    found, recorded, named = _installed(original)
    return outreach.plugin_ids(original, [*found, *recorded, *named.values()])


def furnish(original: Original, home: Path) -> Furnished:
    user, mirror, unwanted = original.user, Mirror(original, home), silenced(original)
    redirect = Redirector(mirror, user.where)
    found, recorded, named = _installed(original)

    def wanted(folder: Path) -> bool:
        return (string(plugins.manifest(folder), "id") or folder.name) not in unwanted

    _bring_prompt_files(original, mirror)
    _bring_skills(original, mirror)
    for folder in filter(wanted, [*found, *recorded]):
        mirror.bring(recorded.get(folder, folder))
    muted = redirect(muting.muted(original, unwanted, {name for name in named if not wanted(named[name])}))
    workspace = mirror.place(real(original.workspace))
    own = [Setting((*(original.own_key or ("agents", "defaults")), "workspace"), str(workspace))]
    if os.path.exists(workspace / "AGENTS.md"):  # Or a new state would bring back the files of the first day.
        own.append(Setting(("agents", "defaults", "skipBootstrap"), True))
    stored, variables = keys.lent(original)
    settings = config.merged(edits.applied(muted, own), stored)
    if loaded := [str(mirror.place(folder)) for folder in filter(wanted, recorded)]:
        settings = config.merged(settings, {"plugins": {"load": {"paths": loaded}}})
    env = outreach.harmless(user.env, unwanted)
    env = {
        name: value if name == "PATH" else mirror.redirected(value, mirror.bring_file) for name, value in env.items()
    }
    return Furnished(edits.without(settings, original.rejected), env | variables)
