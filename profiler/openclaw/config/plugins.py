"""Find the plugin that serves a model, a search provider or a channel, and the variables that hold its key."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core import reading
from ...core.json_access import Json, get_dict, get_dicts, get_string, get_strings
from ..gateway import provision
from ..gateway.provision import Announce, Installation


@dataclass(frozen=True)
class Provider:
    name: str
    plugin: str
    variables: list[str]
    package: str = ""  # Its npm package, where the release does not bundle it.
    # Only for a search provider that OpenClaw picks by itself once its key is set. The lowest rank wins.
    rank: float | None = None


def read_manifest(folder: Path) -> Json:
    return reading.read_object_or_empty(folder / "openclaw.plugin.json")


def get_key_variables(declared: Json) -> dict[str, list[str]]:
    """Return the key variables of each provider in a plugin's manifest."""
    older = get_dict(declared, "providerAuthEnvVars")
    variables = {
        get_string(row, "id"): get_strings(row, "envVars") for row in get_dicts(declared, "setup", "providers")
    }
    return variables | {name: get_strings(older, name) for name in older}


def _read_bundled(installation: Installation) -> Iterator[tuple[Json, dict[str, list[str]]]]:
    for declared in map(
        reading.read_object_or_empty, sorted(installation.script.parent.glob("dist/extensions/*/openclaw.plugin.json"))
    ):
        yield declared, get_key_variables(declared)


def _read_external(installation: Installation, kind: str) -> Iterator[Provider]:
    for path in sorted(installation.script.parent.glob("scripts/lib/official-external-*-catalog.json")):
        for entry in get_dicts(reading.read_object_or_empty(path), "entries"):
            plugin = get_string(entry, "openclaw", "plugin", "id")
            for row in get_dicts(entry, "openclaw", kind):
                rank = row.get("autoDetectOrder")
                yield Provider(
                    get_string(row, "id"), plugin, get_strings(row, "envVars"), get_string(entry, "name"), rank
                )


def find_model_provider(installation: Installation, name: str) -> Provider | None:
    for declared, variables in _read_bundled(installation):
        if name in get_strings(declared, "providers"):
            return Provider(name, get_string(declared, "id"), variables.get(name, []))
    return next((found for found in _read_external(installation, "providers") if found.name == name), None)


def list_bundled_ids(installation: Installation) -> list[str]:
    return [get_string(declared, "id") for declared, _ in _read_bundled(installation)]


def find_catalogue_entry(installation: Installation, provider: str) -> Json:
    """Return a built-in provider's address, API and models, in the form of a config's entry."""
    entries = (get_dict(declared, "modelCatalog", "providers", provider) for declared, _ in _read_bundled(installation))
    return next(filter(None, entries), {})


def find_search_providers(installation: Installation) -> dict[str, Provider]:
    # 2026.5.22 ships neither Brave nor a catalogue that names it.
    found = [Provider("brave", "brave", ["BRAVE_API_KEY"], "@openclaw/brave-plugin", 10)]
    found += _read_external(installation, "webSearchProviders")
    for declared, variables in _read_bundled(installation):
        plugin = get_string(declared, "id")
        names = get_strings(declared, "contracts", "webSearchProviders")
        found += [Provider(name, plugin, variables.get(plugin, [])) for name in names]
    return {provider.name: provider for provider in found}


def find_channel_ids(installation: Installation) -> set[str]:
    """Return the ids of the chat channels that a release bundles or knows of, and of their plugins."""
    found = {
        get_string(declared, "id") for declared, _ in _read_bundled(installation) if get_strings(declared, "channels")
    }
    for entry in get_dicts(
        reading.read_object_or_empty(installation.script.parent / "scripts/lib/official-external-channel-catalog.json"),
        "entries",
    ):
        found |= {get_string(entry, "openclaw", kind, "id") for kind in ("channel", "plugin")}
    return found - {""}


def install(installation: Installation, provider: Provider, announce: Announce) -> Path:
    """Download the newest version of an unbundled plugin that is not ahead of the release, and return its folder."""
    newest = installation.version.partition("-")[0]
    modules = provision.install_from_npm(
        f"plugin-{provider.plugin}-{newest}",
        installation.node,
        lambda: announce(provider.package),
        "--legacy-peer-deps",
        "--ignore-scripts",
        "--install-strategy=nested",
        f"{provider.package}@<={newest}",
    )
    return modules / provider.package
