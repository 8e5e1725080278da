"""`--my-agent`: copy the prompt files and the skills of the user's own agent, for a suite's private gateways."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from ...core import folders, reading, writing
from ...core.errors import BadInput
from ...core.json_access import Json, get_dict, get_nested
from ...openclaw.clone import agent_files
from ...openclaw.clone.path_mapping import resolve_links
from ...openclaw.clone.source_setup import SourceSetup, resolve_agent
from ...openclaw.config import edits
from ...openclaw.config.config_file import Config
from ...openclaw.gateway.provision import Installation
from ..task import Snapshots, compute_digest

KEPT_FILES = "my-agent"
_MAX_SKILL_BYTES = 100 << 20
_PROMPT_SETTINGS = ("bootstrapMaxChars", "bootstrapTotalMaxChars", "skills")


@dataclass(frozen=True)
class MyAgent:
    workspace: Path | None = None
    files: dict[str, str] = field(default_factory=dict)  # This maps each prompt file's name to its content's hash.
    skills: dict[str, Path] = field(default_factory=dict)
    settings: Json = field(default_factory=dict)
    parts: dict[str, str] = field(default_factory=dict)  # These are digests, as `SuiteRun.agent_parts` has them.
    links_left_out: list[str] = field(default_factory=list)
    skills_without_keys: list[str] = field(default_factory=list)

    @property
    def digest(self) -> str | None:
        return compute_digest(sorted(self.parts.items()))[:8] if self.parts else None

    def keep_files(self, snapshots: Snapshots, run: Path) -> None:
        """A live agent rewrites its memory, so a resumed run reads the files from here."""
        for name, digest in self.files.items():
            writing.write_atomically(run / KEPT_FILES / name, (snapshots.folder / digest).read_bytes(), private=True)


def _is_withheld(name: str) -> bool:
    return name[0] == "." or name in ("node_modules", "__pycache__")


def _copy_skill(source: Path, target: Path) -> tuple[dict[str, str], list[str]]:
    """Copy a skill without its hidden files, and without what its links find elsewhere. Both may hold keys.

    Return each file's hash, and the links that were left out.
    """
    hashes, left_out, left_bytes = {}, [], _MAX_SKILL_BYTES
    for name, info in folders.walk_entries(source, skip=_is_withheld):
        if stat.S_ISLNK(info.st_mode):
            real = resolve_links(source / name)
            is_inside = real.is_relative_to(source) and not any(map(_is_withheld, real.relative_to(source).parts))
            if not (is_inside and os.path.isfile(real)):
                left_out.append(name)
                continue
            info = real.stat()
        if stat.S_ISREG(info.st_mode):
            if (left_bytes := left_bytes - info.st_size) < 0:
                raise BadInput("file_too_large", path=source, limit=_MAX_SKILL_BYTES >> 20)
            content = reading.read_bytes(source / name, _MAX_SKILL_BYTES)
            writing.write_atomically(target / name, content)
            (target / name).chmod(info.st_mode & 0o755 | 0o600)
            hashes[name] = Snapshots.digest(content)
    return hashes, left_out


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


def copy_agent(user: Config, installation: Installation, snapshots: Snapshots, run: Path) -> MyAgent:
    setup = SourceSetup(user, resolve_agent(user, None), installation)
    workspace = run / KEPT_FILES if os.path.isdir(run / KEPT_FILES) else setup.workspace
    # BOOTSTRAP.md would have the agent introduce itself in place of doing the task.
    names = [name for name in agent_files.PROMPT_FILES if name != "BOOTSTRAP.md" and os.path.isfile(workspace / name)]
    files = {name: snapshots.add(reading.read_bytes(workspace / name)) for name in names}
    settings, skills, left_out = _collect_settings(setup), dict[str, Path](), list[str]()
    parts = files | {"settings": compute_digest(settings)}
    for name, folder in agent_files.find_skills(setup).items():
        target = snapshots.folder / "my-skills" / folder.name
        skills[name] = target.with_name(f"{folder.name}-{len(skills)}") if target in skills.values() else target
        hashes, links = _copy_skill(folder.resolve(), skills[name])
        parts[f"skills/{name}"] = compute_digest(hashes)
        left_out += [f"{folder.name}/{link}" for link in links]
    if not (files or skills):
        raise BadInput("my_agent_empty", path=setup.workspace)
    keyed = [name for name in skills if {"env", "apiKey"} & set(get_dict(user.data, "skills", "entries", name))]
    return MyAgent(workspace, files, skills, settings, {name: one[:8] for name, one in parts.items()}, left_out, keyed)
