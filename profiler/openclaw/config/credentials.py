"""Read the user's secrets: references in the config, and the profiles and approvals that OpenClaw stores."""

import json
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ...core import reading
from ...core.errors import BadInput
from ...core.json_access import Json, get_dict, get_string, get_strings
from .config_file import Config

_UNRESOLVED = re.compile(r"\$\{([A-Z_][A-Z0-9_]*)\}")


def resolve(value: Any, config: Config) -> tuple[str, str]:
    """Return the value of a literal or a secret reference, and what is missing if it has none. Never run a command."""
    if isinstance(value, str):
        if re.fullmatch(r"\$[A-Z_][A-Z0-9_]*", value):
            return resolve({"source": "env", "id": value[1:]}, config)
        unset = [found[0] for found in _UNRESOLVED.finditer(value) if found[1] not in config.env]
        return ("", unset[0]) if unset else (value, "")
    source, name = get_string(value, "source"), get_string(value, "id")
    if source == "env":
        return (config.env[name], "") if name in config.env else ("", f"${{{name}}}")
    if source == "store":
        query = "SELECT json_object(name, value) FROM secret_store_entries WHERE scope_kind = 'team'"
        stored = _query_json(config.locations.state / "state" / "openclaw.sqlite", f"{query} AND deleted_at_ms IS NULL")
        secret = next((get_string(entry, name) for entry in stored if name in entry), "")
        return secret, "" if secret else f"store: {name}"
    provider = get_dict(config.data, "secrets", "providers", get_string(value, "provider") or "default")
    if source != "file" or not get_string(provider, "path"):
        return "", f"source: {source or '?'}"
    path = config.locations.expand(provider["path"])
    try:
        if provider.get("mode") == "singleValue":
            return reading.read_text(path), ""
        steps = [step.replace("~1", "/").replace("~0", "~") for step in name.split("/")[1:]]
        secret = get_string(reading.read_json(path), *steps)
    except BadInput:
        secret = ""
    return secret, "" if secret else str(path)


def read_all_auth_profiles(config: Config, agent: str) -> Json:
    state, found = config.locations.state, dict[str, Any]()
    shared = "SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'"
    found |= _query_profiles(state / "state" / "openclaw.sqlite", shared)
    for folder in (state / "agents" / name / "agent" for name in dict.fromkeys(("main", agent))):
        with suppress(BadInput):
            found |= get_dict(reading.read_json(folder / "auth-profiles.json"), "profiles")
        found |= _query_profiles(folder / "openclaw-agent.sqlite", "SELECT store_json FROM auth_profile_store")
    return found


def read_auth_profiles(config: Config, agent: str, provider: str) -> list[Json]:
    """Return the provider's stored keys and logins, in the order in which the config wants them tried."""
    found = read_all_auth_profiles(config, agent)
    for name, declared in get_dict(config.data, "auth", "profiles").items():
        found.setdefault(name, {"provider": get_string(declared, "provider"), "type": get_string(declared, "mode")})
    order = [name for name in get_strings(config.data, "auth", "order", provider) if name in found] or list(found)
    return [found[name] for name in order if get_string(found[name], "provider").lower() == provider.lower()]


def read_exec_approvals(config: Config) -> list[Json]:
    """Return the rules for which commands need approval. 2026.9.6 moved them from a file into its database."""
    state = config.locations.state
    found = _query_json(state / "state" / "openclaw.sqlite", "SELECT raw_json FROM exec_approvals_config")
    with suppress(BadInput):
        found.append(get_dict(reading.read_json(state / "exec-approvals.json")))
    return found


def build_untouching_uri(database: Path) -> str:
    """Opened in the ordinary way, a database that nobody has open would gain two files, or have its index rebuilt."""
    return f"{database.as_uri()}?{'mode=ro&readonly_shm=1' if Path(f'{database}-shm').exists() else 'immutable=1'}"


def _query_json(database: Path, query: str) -> list[Json]:
    """Return the JSON objects that a query selects from one of OpenClaw's databases, without changing its files."""
    with suppress(sqlite3.Error, ValueError, TypeError):
        if database.is_file():
            with closing(sqlite3.connect(build_untouching_uri(database), uri=True)) as connection:
                return [get_dict(json.loads(text)) for (text,) in connection.execute(query)]
    return []


def _query_profiles(database: Path, query: str) -> Json:
    return {
        name: profile for store in _query_json(database, query) for name, profile in get_dict(store, "profiles").items()
    }
