"""The plugins that the user has installed."""

import os
from dataclasses import dataclass
from pathlib import Path

from ...core import reading
from ...core.json_access import Json, get_dict, get_string, get_strings
from ..config import plugins
from .source_setup import SourceSetup


@dataclass(frozen=True)
class InstalledPlugin:
    folder: Path
    manifest: Json
    # What holds it and its dependencies, for one that OpenClaw knows only from its records.
    project: Path | None = None
    # Its entry in `plugins.load.paths`, for one that the config names.
    named: str | None = None

    @property
    def id(self) -> str:
        return get_string(self.manifest, "id") or self.folder.stem


def installed(original: SourceSetup) -> list[InstalledPlugin]:
    where = original.user.where
    shelves = (where.state / "extensions", original.workspace / ".openclaw" / "extensions")
    found = [
        InstalledPlugin(folder, plugins.manifest(folder)) for shelf in shelves for folder in sorted(shelf.glob("[!.]*"))
    ]
    recorded = {folder: folder for folder in sorted(where.state.glob("git/*/repo"))}
    for project in (where.state / "npm", *sorted(where.state.glob("npm/projects/*"))):
        names = get_dict(reading.object_or_empty(project / "package.json"), "dependencies")
        recorded |= {project / "node_modules" / name: project / "node_modules" for name in names}
    found += [InstalledPlugin(one, manifest, recorded[one]) for one in recorded if (manifest := plugins.manifest(one))]
    for name in get_strings(original.user.data, "plugins", "load", "paths"):
        found.append(InstalledPlugin(where.expand(name), plugins.manifest(where.expand(name)), named=name))
    return found


def need_their_owner(original: SourceSetup) -> bool:
    """OpenClaw loads only a plugin of the user's or of root's, and in a user's namespace root's files are nobody's."""
    named = (one.folder for one in installed(original) if one.named and os.path.exists(one.folder))
    return any(folder.stat().st_uid == 0 != os.getuid() for folder in named)


def key_variables(original: SourceSetup, provider: str) -> list[str] | None:
    """Where the plugin that serves a model looks for its key. None if no plugin does."""
    for extension in installed(original):
        if provider in get_strings(extension.manifest, "providers"):
            return plugins.variables_of(extension.manifest).get(provider, [])
    plugin = plugins.model_provider(original.installation, provider)
    return plugin.variables if plugin else None
