"""Which model the user means, with its provider's settings and key."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ...core import reading
from ...core.addresses import is_address, is_nearby
from ...core.errors import BadInput
from ...core.json_access import Json, dig, get_dict, get_dicts, get_string
from ..errors import LoginNotUsable
from . import agent_settings, config_file, credentials, key_references
from .config_file import Config

# Providers that have no API key at all.
LOGIN_ONLY = {"openai-codex", "codex", "claude-cli", "github-copilot", "google-gemini-cli", "qwen-portal"}
_SECRET_NAME = re.compile(r"(?i)api.?key$|token$|secret$|password$")
_PLAIN_HEADER = re.compile(r"(?i)accept.*|.*-(beta|version)|content-type|(http-)?referer|user-agent|x-title")
KEYLESS = {"ollama": "ollama-local", "lmstudio": "lmstudio-local"}


class ApiKey(str):
    """A secret in the borrowed settings. It must be exchanged for a stand-in before a gateway gets them."""


@dataclass(frozen=True)
class ModelSpec:
    model: str | None = None
    model_config: Path | None = None
    api_base: str | None = None
    search: bool = True


def default_agent(user: Config) -> tuple[str, Json]:
    agents = agent_settings.declared(user.data)
    chosen = next((name for name, row in agents.items() if dig(row, "default")), next(iter(agents), "main"))
    return chosen, get_dict(agents, chosen)


def _given_providers(path: Path) -> Json:
    content = reading.read_json(path)
    providers = get_dict(content, "providers") or get_dict(content, "models", "providers")
    if not providers or not all(isinstance(provider, dict) for provider in providers.values()):
        raise BadInput("model_config_shape", path=path)
    return providers


def _model(user: Config, wish: ModelSpec, given: Json) -> str:
    if wish.model_config:
        offered = [f"{name}/{get_string(model, 'id')}" for name in given for model in get_dicts(given[name], "models")]
        matches = [ref for ref in offered if wish.model in (None, ref, ref.partition("/")[2])]
        if len(matches) == 1:
            return matches[0]
        provider = (wish.model or "").partition("/")[0]
        if not wish.model or provider not in given or get_dicts(given[provider], "models"):
            raise BadInput("model_not_in_config", path=wish.model_config, known=", ".join(offered) or "–")
        return wish.model
    own = (default_agent(user)[1].get("model"), dig(user.data, "agents", "defaults", "model"))
    name = wish.model or next(filter(None, map(config_file.primary, own)), "")
    if not name:
        raise BadInput("no_model", path=user.where.config)
    name = config_file.resolve_alias(user.data, name)
    if "/" not in name and not wish.api_base:
        raise BadInput("model_without_provider", model=name)
    # A provider's name has no capitals. Qwen/Qwen3-32B is what a server calls its model.
    provider, slash, _ = name.partition("/")
    is_ref = slash and (
        not wish.api_base or provider == provider.lower() or dig(user.data, "models", "providers", provider)
    )
    return name if is_ref else f"custom/{name}"


def _variable_for(path: tuple[str, ...]) -> str:
    """Where a worker has a key that the config holds written out."""
    if path[-2] == "headers":
        return "HEADER_" + re.sub(r"[^A-Z0-9]", "_", path[-1].upper())
    return "SEARCH_API_KEY" if "plugins" in path else "MODEL_API_KEY"


def is_local(provider: str, entry: Json) -> bool:
    return provider in KEYLESS or is_nearby(urlsplit(get_string(entry, "baseUrl")).hostname or "far.away")


def with_keys(value: Any, user: Config, path: tuple[str, ...], *, local: bool = False) -> Any:
    """A copy in which each secret has been looked up, and is a `Key`. A `local` server may need none."""
    name, parent = path[-1], path[-2]
    in_header = parent == "headers" and not _PLAIN_HEADER.fullmatch(name)
    secret = in_header or _SECRET_NAME.search(name) or (parent, name) == ("auth", "value")
    if secret and (isinstance(value, str) or get_string(value, "source")):
        if value in KEYLESS.values():
            return value
        if user.keys_elsewhere:
            return ApiKey(key_references.of(value, user.env) or key_references.to(_variable_for(path), optional=local))
        # A bare variable's name is the oldest form of reference.
        named = user.env.get(value) if isinstance(value, str) and value.isupper() else None
        found, missing = (named, "") if named else credentials.resolve(value, user)
        if missing:
            raise BadInput("key_unresolved", key=".".join(path), missing=missing)
        return ApiKey(found.strip())
    if isinstance(value, dict):
        local = local or is_local("", value)
        return {key: with_keys(item, user, (*path, key), local=local) for key, item in value.items()}
    return [with_keys(item, user, path, local=local) for item in value] if isinstance(value, list) else value


def keys_in(value: Any) -> Iterator[ApiKey]:
    if isinstance(value, ApiKey):
        yield value
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from keys_in(part)


def stored_key(user: Config, agent: str, provider: str, variables: list[str]) -> ApiKey | None:
    """Refuses a provider that has only a login: refreshing a copy of one can end the user's own."""
    stored = credentials.profiles(user, agent, provider)
    keys = [credentials.resolve(p.get("keyRef") or p.get("key"), user)[0] for p in stored if p.get("type") == "api_key"]
    keys += [user.env.get(name, "") for name in variables if "OAUTH" not in name]
    if key := next(filter(None, keys), None):
        return ApiKey(key.strip())
    if any(p.get("type") in ("oauth", "token") for p in stored) or any(user.env.get(name) for name in variables):
        raise LoginNotUsable("oauth_login", provider=provider)
    return None


def _entry(user: Config, wish: ModelSpec, given: Json, provider: str, name: str) -> Json:
    """The provider's settings; empty for one that OpenClaw knows by itself."""
    if wish.model_config:
        unfilled = keys_in(with_keys(given[provider], user, ("", provider))) if user.keys_elsewhere else ()
        left = {name: key_references.to(name) for key in unfilled for name in key_references.names_in(key)}
        entry = dict(config_file.filled(given[provider], user.env | left, wish.model_config))
    else:
        entry = dict(get_dict(user.data, "models", "providers", provider))
    entry.pop("localService", None)
    if wish.api_base:
        entry = (entry or {"api": "openai-completions", "apiKey": user.env.get("MODEL_API_KEY", "unused")}) | {
            "baseUrl": wish.api_base
        }
        if not config_file.listed_model(entry, f"{provider}/{name}"):
            entry["models"] = [{"id": name}]
    if "baseUrl" in entry and not is_address(get_string(entry, "baseUrl")):
        raise BadInput("model_address", provider=provider)
    if (wish.model_config or wish.api_base) and get_dicts(entry, "models"):
        # Without this, a server that OpenClaw does not know is not asked for its token counts.
        counted = {"compat": {"supportsUsageInStreaming": True}} if entry.get("api") == "openai-completions" else {}
        entry["models"] = [config_file.merged({"name": m.get("id")} | counted, m) for m in get_dicts(entry, "models")]
    refuse_login(provider, entry)
    for setting in ("request.proxy", "request.tls", *(["auth"] if entry.get("auth") == "aws-sdk" else [])):
        if dig(entry, *setting.split(".")):
            raise BadInput("model_setting", provider=provider, setting=setting)
    return get_dict(with_keys(entry, user, ("models", "providers", provider)))


def chosen(user: Config, wish: ModelSpec) -> tuple[str, Json]:
    """The model as provider/name, and the provider's settings."""
    given = _given_providers(wish.model_config) if wish.model_config else {}
    model = _model(user, wish, given)
    provider, _, name = model.partition("/")
    return model, _entry(user, wish, given, provider, name)


def has_key(entry: Json) -> bool:
    in_header = any(re.search("(?i)auth|key|token", name) for name in get_dict(entry, "headers"))
    return bool(entry.get("apiKey") or dig(entry, "request", "auth") or in_header)


def key_for(user: Config, provider: str, entry: Json, variables: list[str]) -> ApiKey | None:
    """For settings that hold none. None where the server is local, and may need none."""
    local = is_local(provider, entry)
    if user.keys_elsewhere:
        usual = [name for name in variables if "OAUTH" not in name] or ["MODEL_API_KEY"]
        return ApiKey(key_references.to(next((name for name in usual if name in user.env), usual[-1]), optional=local))
    key = stored_key(user, default_agent(user)[0], provider, variables)
    if not key and not local:
        raise BadInput("no_key", provider=provider, variables=", ".join(variables[-1:]) or "apiKey")
    return key


def is_login(key: object) -> bool:
    return str(key).startswith("sk-ant-oat")


def refuse_login(provider: str, entry: Json, *keys: object) -> None:
    by_login = provider in LOGIN_ONLY or entry.get("auth") in ("oauth", "token")
    if by_login or any(map(is_login, (entry.get("apiKey"), *keys))):
        raise LoginNotUsable("oauth_login", provider=provider)
