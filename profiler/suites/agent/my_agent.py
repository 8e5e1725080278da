"""`--my-agent`: copy the prompt files and the skills of the user's own agent, for a suite's private gateways."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from ...core import folders, reading, writing
from ...core.errors import BadInput
from ...core.json_access import Json, get_dict, get_nested
from ...openclaw.clone import agent_files
from ...openclaw.clone.source_setup import SourceSetup, resolve_agent
from ...openclaw.config import edits
from ...openclaw.config.config_file import Config
from ...openclaw.gateway.provision import Installation
from ..task import Snapshots, compute_digest

_MAX_SKILL_BYTES = 100 << 20
_PROMPT_SETTINGS = ("bootstrapMaxChars", "bootstrapTotalMaxChars", "skills")


@dataclass(frozen=True)
class MyAgent:
    files: dict[str, str] = field(default_factory=dict)  # This maps each prompt file's name to its content's hash.
    skills: tuple[Path, ...] = ()
    settings: Json = field(default_factory=dict)
    digest: str | None = None


def _copy_skill(source: Path, target: Path) -> list[str]:
    """Copy a skill without its hidden files, which may hold keys, and without links. Return each file's hash."""
    hashes, left_bytes = [], _MAX_SKILL_BYTES
    for name, info in folders.walk_entries(
        source, skip=lambda name: name[0] == "." or name in ("node_modules", "__pycache__")
    ):
        if stat.S_ISREG(info.st_mode):
            if (left_bytes := left_bytes - info.st_size) < 0:
                raise BadInput("file_too_large", path=source, limit=_MAX_SKILL_BYTES >> 20)
            content = reading.read_bytes(source / name, _MAX_SKILL_BYTES)
            writing.write_atomically(target / name, content)
            (target / name).chmod(info.st_mode & 0o755 | 0o600)
            hashes.append(Snapshots.digest(content))
    return hashes


def _collect_settings(setup: SourceSetup) -> Json:
    """Keep what decides how much of the files, and which of OpenClaw's own skills, the prompt has."""
    config = setup.user_config.data
    keys = {name: key for name in _PROMPT_SETTINGS for key in setup.find_setting_keys(name)[:1]}
    off = (
        name
        for name in get_dict(config, "skills", "entries")
        if get_nested(config, "skills", "entries", name, "enabled") is False
    )
    skills: Json = {"entries": {name: {"enabled": False} for name in off}}
    if (bundled := get_nested(config, "skills", "allowBundled")) is not None:
        skills["allowBundled"] = bundled
    return {
        "agents": {"defaults": {name: edits.get_value(config, key) for name, key in keys.items()}},
        "skills": skills,
    }


def copy_agent(user: Config, installation: Installation, snapshots: Snapshots) -> MyAgent:
    setup = SourceSetup(user, resolve_agent(user, None), installation)
    # BOOTSTRAP.md would have the agent introduce itself in place of doing the task.
    names = [
        name for name in agent_files.PROMPT_FILES if name != "BOOTSTRAP.md" and os.path.isfile(setup.workspace / name)
    ]
    files = {name: snapshots.add(reading.read_bytes(setup.workspace / name)) for name in names}
    skills: dict[Path, list[str]] = {}
    for folder in agent_files.find_skills(setup).values():
        target = snapshots.folder / "my-skills" / folder.name
        target = target.with_name(f"{folder.name}-{len(skills)}") if target in skills else target
        skills[target] = _copy_skill(folder.resolve(), target)
    if not (files or skills):
        raise BadInput("my_agent_empty", path=setup.workspace)
    settings = _collect_settings(setup)
    return MyAgent(files, tuple(skills), settings, compute_digest([files, list(skills.values()), settings])[:8])
