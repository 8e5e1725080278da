"""Find the plugins that the user has installed."""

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
    # The folder with the plugin and its dependencies, if OpenClaw knows the plugin only from its install records.
    project: Path | None = None
    # Its entry in `plugins.load.paths`, if the config names it.
    load_path: str | None = None

    @property
    def id(self) -> str:
        return get_string(self.manifest, "id") or self.folder.stem


def find_plugins(setup: SourceSetup) -> list[InstalledPlugin]:
    locations = setup.user_config.locations
    plugin_dirs = (locations.state / "extensions", setup.workspace / ".openclaw" / "extensions")
    found = [
        InstalledPlugin(folder, plugins.read_manifest(folder))
        for parent in plugin_dirs
        for folder in sorted(parent.glob("[!.]*"))
    ]
    recorded = {folder: folder for folder in sorted(locations.state.glob("git/*/repo"))}
    for project in (locations.state / "npm", *sorted(locations.state.glob("npm/projects/*"))):
        names = get_dict(reading.read_object_or_empty(project / "package.json"), "dependencies")
        recorded |= {project / "node_modules" / name: project / "node_modules" for name in names}
    found += [
        InstalledPlugin(path, manifest, recorded[path])
        for path in recorded
        if (manifest := plugins.read_manifest(path))
    ]
    for name in get_strings(setup.user_config.data, "plugins", "load", "paths"):
        found.append(
            InstalledPlugin(locations.expand(name), plugins.read_manifest(locations.expand(name)), load_path=name)
        )
    return found


def has_root_owned_plugin(setup: SourceSetup) -> bool:
    """Return whether the config names a plugin that root owns, while we are not root.

    OpenClaw loads only plugins that the user or root owns, and in a user namespace root's files belong to nobody.
    """
    folders = (plugin.folder for plugin in find_plugins(setup) if plugin.load_path and os.path.exists(plugin.folder))
    return any(folder.stat().st_uid == 0 != os.getuid() for folder in folders)


def find_key_variables(setup: SourceSetup, provider: str) -> list[str] | None:
    """Return the variables in which the provider's plugin looks for its key, or None if no plugin serves it."""
    for extension in find_plugins(setup):
        if provider in get_strings(extension.manifest, "providers"):
            return plugins.get_key_variables(extension.manifest).get(provider, [])
    plugin = plugins.find_model_provider(setup.installation, provider)
    return plugin.variables if plugin else None
