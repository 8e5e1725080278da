"""Find the prompt files and the skills that make up the user's own agent."""

import os
import re
from pathlib import Path

from ...core import paths
from ...core.json_access import get_nested, get_strings
from ..config import edits
from .path_mapping import resolve_links
from .source_setup import SourceSetup

PROMPT_FILES = (
    *("AGENTS.md", "BOOTSTRAP.md", "HEARTBEAT.md", "IDENTITY.md", "MEMORY.md", "memory.md", "SOUL.md", "TOOLS.md"),
    "USER.md",
)
_MAX_DEPTH = 4


def list_skill_roots(setup: SourceSetup) -> list[Path]:
    """List the folders that hold the user's skills. Of two skills with one name, that in the earlier folder counts."""
    locations, workspace = setup.user_config.locations, setup.workspace
    roots = [workspace / "skills", workspace / ".agents" / "skills"]
    if locations.state == locations.home / ".openclaw":
        roots.append(locations.home / ".agents" / "skills")
    roots += [locations.state / "skills", locations.state / "agents" / setup.agent / "agent" / "workshop-skills"]
    extra = get_strings(setup.user_config.data, "skills", "load", "extraDirs")
    return roots + [resolve_links(locations.expand(name)) for name in extra]


def _find_skill_folders(folder: Path, depth: int = 0) -> list[Path]:
    if os.path.isfile(folder / "SKILL.md"):
        return [folder]
    below = sorted(folder.glob("[!.]*")) if depth < _MAX_DEPTH and folder.name != "node_modules" else []
    return [found for one in below if os.path.isdir(one) for found in _find_skill_folders(one, depth + 1)]


def _read_skill_name(folder: Path) -> str:
    named = re.search(rb"""(?m)^name:\s*["']?([^"'\r\n]+)""", (folder / "SKILL.md").read_bytes()[:4000])
    return named[1].decode(errors="replace").strip() if named else folder.name


def _is_loaded(folder: Path, root: Path, setup: SourceSetup) -> bool:
    """OpenClaw ignores a skill whose links lead out of it, and in most roots one that is a link to another place."""
    locations, real = setup.user_config.locations, resolve_links(folder)
    if not resolve_links(folder / "SKILL.md").is_relative_to(real):
        return False
    if root in (locations.state / "skills", locations.home / ".agents" / "skills"):
        return True
    trusted = get_strings(setup.user_config.data, "skills", "load", "allowSymlinkTargets")
    return any(real.is_relative_to(resolve_links(place)) for place in (root, *map(locations.expand, trusted)))


def find_skills(setup: SourceSetup) -> dict[str, Path]:
    """Return the agent's own enabled skills by name. Ours is left out, since it holds the suites' answers."""
    config, found = setup.user_config.data, dict[str, Path]()
    allowed = next((edits.get_value(config, key) for key in setup.find_setting_keys("skills")), None)
    roots = list_skill_roots(setup)
    for folder in (one for root in roots for one in _find_skill_folders(root) if _is_loaded(one, root, setup)):
        name = _read_skill_name(folder)
        is_on = get_nested(config, "skills", "entries", name, "enabled") is not False
        if is_on and name != paths.SKILL_NAME and (not isinstance(allowed, list) or name in allowed):
            found.setdefault(name, folder)
    return found
