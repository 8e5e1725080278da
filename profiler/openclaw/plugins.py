"""Which plugin serves a model or a search provider, and from which variables it takes its key."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..base.shapes import Json, rows, string, table, words
from . import provision
from .provision import Announce, Installation


@dataclass(frozen=True)
class Provider:
    name: str
    plugin: str
    variables: list[str]
    package: str = ""  # Its npm package, where the release does not bundle it.
    # Search providers that OpenClaw picks by itself once their key is there have a rank.
    rank: float | None = None


def _read(path: Path) -> Json:
    with suppress(OSError, ValueError):
        return table(json.loads(path.read_bytes()))
    return {}


def _bundled(installation: Installation) -> Iterator[tuple[Json, dict[str, list[str]]]]:
    for path in sorted(installation.script.parent.glob("dist/extensions/*/openclaw.plugin.json")):
        manifest = _read(path)
        variables = {string(row, "id"): words(row, "envVars") for row in rows(manifest, "setup", "providers")}
        older = table(manifest, "providerAuthEnvVars")
        yield manifest, variables | {name: words(older, name) for name in older}


def _external(installation: Installation, kind: str) -> Iterator[Provider]:
    for path in sorted(installation.script.parent.glob("scripts/lib/official-external-*-catalog.json")):
        for entry in rows(_read(path), "entries"):
            plugin = string(entry, "openclaw", "plugin", "id")
            for row in rows(entry, "openclaw", kind):
                rank = row.get("autoDetectOrder")
                yield Provider(string(row, "id"), plugin, words(row, "envVars"), string(entry, "name"), rank)


def model_provider(installation: Installation, name: str) -> Provider | None:
    for manifest, variables in _bundled(installation):
        if name in words(manifest, "providers"):
            return Provider(name, string(manifest, "id"), variables.get(name, []))
    return next((found for found in _external(installation, "providers") if found.name == name), None)


def search_providers(installation: Installation) -> dict[str, Provider]:
    # 2026.5.22 ships neither Brave nor a catalogue that names it.
    found = [Provider("brave", "brave", ["BRAVE_API_KEY"], "@openclaw/brave-plugin", 10)]
    found += _external(installation, "webSearchProviders")
    for manifest, variables in _bundled(installation):
        plugin = string(manifest, "id")
        names = words(manifest, "contracts", "webSearchProviders")
        found += [Provider(name, plugin, variables.get(plugin, [])) for name in names]
    return {provider.name: provider for provider in found}


def install(installation: Installation, provider: Provider, announce: Announce) -> Path:
    """The folder of an unbundled plugin, in its newest version that is not ahead of the release."""
    newest = re.split("-", installation.version)[0]
    modules = provision.from_npm(
        f"plugin-{provider.plugin}-{newest}",
        installation.node,
        lambda: announce(provider.package),
        "--legacy-peer-deps",
        "--ignore-scripts",
        "--install-strategy=nested",
        f"{provider.package}@<={newest}",
    )
    return modules / provider.package
