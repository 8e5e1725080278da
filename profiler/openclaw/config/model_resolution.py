"""Resolve which model the user means, with its provider's settings and key."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ...core import reading
from ...core.addresses import is_private_host, is_valid_url
from ...core.errors import BadInput
from ...core.json_access import Json, get_dict, get_dicts, get_nested, get_string
from ..errors import LoginNotUsable
from . import agent_settings, config_file, credentials, key_references
from .config_file import Config

# Providers that have no API key at all.
LOGIN_ONLY_PROVIDERS = {"openai-codex", "codex", "claude-cli", "github-copilot", "google-gemini-cli", "qwen-portal"}
_SECRET_NAME = re.compile(r"(?i)api.?key$|token$|secret$|password$")
_PLAIN_HEADER = re.compile(r"(?i)accept.*|.*-(beta|version)|content-type|(http-)?referer|user-agent|x-title")
PLACEHOLDER_KEYS = {"ollama": "ollama-local", "lmstudio": "lmstudio-local"}


class ApiKey(str):
    """A secret in settings taken from the user. It must be replaced by a placeholder before a gateway gets them."""


@dataclass(frozen=True)
class ModelSpec:
    model: str | None = None
    model_config: Path | None = None
    api_base: str | None = None
    search: bool = True


def get_default_agent(user_config: Config) -> tuple[str, Json]:
    agents = agent_settings.get_declared_agents(user_config.data)
    agent = next((name for name, row in agents.items() if get_nested(row, "default")), next(iter(agents), "main"))
    return agent, get_dict(agents, agent)


def _read_providers(path: Path) -> Json:
    content = reading.read_json(path)
    providers = get_dict(content, "providers") or get_dict(content, "models", "providers")
    if not providers or not all(isinstance(provider, dict) for provider in providers.values()):
        raise BadInput("model_config_shape", path=path)
    return providers


def _resolve_model_ref(user_config: Config, spec: ModelSpec, providers: Json) -> str:
    if spec.model_config:
        offered = [
            f"{name}/{get_string(model, 'id')}" for name in providers for model in get_dicts(providers[name], "models")
        ]
        matches = [ref for ref in offered if spec.model in (None, ref, ref.partition("/")[2])]
        if len(matches) == 1:
            return matches[0]
        provider = (spec.model or "").partition("/")[0]
        if not spec.model or provider not in providers or get_dicts(providers[provider], "models"):
            raise BadInput("model_not_in_config", path=spec.model_config, known=", ".join(offered) or "–")
        return spec.model
    own = (get_default_agent(user_config)[1].get("model"), get_nested(user_config.data, "agents", "defaults", "model"))
    name = spec.model or next(filter(None, map(config_file.get_primary_model, own)), "")
    if not name:
        raise BadInput("no_model", path=user_config.locations.config)
    name = config_file.resolve_alias(user_config.data, name)
    if "/" not in name and not spec.api_base:
        raise BadInput("model_without_provider", model=name)
    # A provider's name has no capitals. Qwen/Qwen3-32B is what a server calls its model.
    provider, slash, _ = name.partition("/")
    is_ref = slash and (
        not spec.api_base
        or provider == provider.lower()
        or get_nested(user_config.data, "models", "providers", provider)
    )
    return name if is_ref else f"custom/{name}"


def _choose_key_variable(path: tuple[str, ...]) -> str:
    """Return the variable in which a worker has a key that the config holds as a literal."""
    if path[-2] == "headers":
        return "HEADER_" + re.sub(r"[^A-Z0-9]", "_", path[-1].upper())
    return "SEARCH_API_KEY" if "plugins" in path else "MODEL_API_KEY"


def is_local(provider: str, entry: Json) -> bool:
    return provider in PLACEHOLDER_KEYS or is_private_host(
        urlsplit(get_string(entry, "baseUrl")).hostname or "far.away"
    )


def resolve_keys(value: Any, user_config: Config, path: tuple[str, ...], *, local: bool = False) -> Any:
    """Return a copy in which each secret is looked up and marked as an `ApiKey`. A `local` server may need none."""
    name, parent = path[-1], path[-2]
    in_header = parent == "headers" and not _PLAIN_HEADER.fullmatch(name)
    secret = in_header or _SECRET_NAME.search(name) or (parent, name) == ("auth", "value")
    if secret and (isinstance(value, str) or get_string(value, "source")):
        if value in PLACEHOLDER_KEYS.values():
            return value
        if user_config.uses_key_references:
            reference = key_references.find_reference(value, user_config.env)
            return ApiKey(reference or key_references.format_reference(_choose_key_variable(path), optional=local))
        # A bare variable's name is the oldest form of reference.
        named = user_config.env.get(value) if isinstance(value, str) and value.isupper() else None
        found, missing = (named, "") if named else credentials.resolve(value, user_config)
        if missing:
            raise BadInput("key_unresolved", key=".".join(path), missing=missing)
        return ApiKey(found.strip())
    if isinstance(value, dict):
        local = local or is_local("", value)
        return {key: resolve_keys(item, user_config, (*path, key), local=local) for key, item in value.items()}
    return [resolve_keys(item, user_config, path, local=local) for item in value] if isinstance(value, list) else value


def iter_api_keys(value: Any) -> Iterator[ApiKey]:
    if isinstance(value, ApiKey):
        yield value
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from iter_api_keys(part)


def read_stored_key(user_config: Config, agent: str, provider: str, variables: list[str]) -> ApiKey | None:
    """Return the provider's stored key. Reject one that has only a login: refreshing a copy can end the user's own."""
    stored = credentials.read_auth_profiles(user_config, agent, provider)
    api_profiles = [profile for profile in stored if profile.get("type") == "api_key"]
    keys = [credentials.resolve(p.get("keyRef") or p.get("key"), user_config)[0] for p in api_profiles]
    keys += [user_config.env.get(name, "") for name in variables if "OAUTH" not in name]
    if key := next(filter(None, keys), None):
        return ApiKey(key.strip())
    if any(p.get("type") in ("oauth", "token") for p in stored) or any(user_config.env.get(name) for name in variables):
        raise LoginNotUsable("oauth_login", provider=provider)
    return None


def _build_provider_entry(user_config: Config, spec: ModelSpec, providers: Json, provider: str, name: str) -> Json:
    """Return the provider's settings, which are empty for a provider that is built into OpenClaw."""
    if spec.model_config:
        keys = (
            iter_api_keys(resolve_keys(providers[provider], user_config, ("", provider)))
            if user_config.uses_key_references
            else ()
        )
        references = {
            name: key_references.format_reference(name)
            for key in keys
            for name in key_references.list_variable_names(key)
        }
        entry = dict(
            config_file.substitute_variables(providers[provider], user_config.env | references, spec.model_config)
        )
    else:
        entry = dict(get_dict(user_config.data, "models", "providers", provider))
    entry.pop("localService", None)
    if spec.api_base:
        entry = entry or {"api": "openai-completions", "apiKey": user_config.env.get("MODEL_API_KEY", "unused")}
        entry["baseUrl"] = spec.api_base
        if not config_file.find_listed_model(entry, f"{provider}/{name}"):
            entry["models"] = [{"id": name}]
    if "baseUrl" in entry and not is_valid_url(get_string(entry, "baseUrl")):
        raise BadInput("model_address", provider=provider)
    if (spec.model_config or spec.api_base) and get_dicts(entry, "models"):
        # Without this, a server that OpenClaw does not know is not asked for its token counts.
        compat = {"compat": {"supportsUsageInStreaming": True}} if entry.get("api") == "openai-completions" else {}
        entry["models"] = [
            config_file.deep_merge({"name": m.get("id")} | compat, m) for m in get_dicts(entry, "models")
        ]
    reject_login(provider, entry)
    for setting in ("request.proxy", "request.tls", *(["auth"] if entry.get("auth") == "aws-sdk" else [])):
        if get_nested(entry, *setting.split(".")):
            raise BadInput("model_setting", provider=provider, setting=setting)
    return get_dict(resolve_keys(entry, user_config, ("models", "providers", provider)))


def resolve_model(user_config: Config, spec: ModelSpec) -> tuple[str, Json]:
    """Return the model as `provider/name`, and its provider's settings."""
    providers = _read_providers(spec.model_config) if spec.model_config else {}
    model = _resolve_model_ref(user_config, spec, providers)
    provider, _, name = model.partition("/")
    return model, _build_provider_entry(user_config, spec, providers, provider, name)


def has_key(entry: Json) -> bool:
    in_header = any(re.search("(?i)auth|key|token", name) for name in get_dict(entry, "headers"))
    return bool(entry.get("apiKey") or get_nested(entry, "request", "auth") or in_header)


def find_api_key(user_config: Config, provider: str, entry: Json, variables: list[str]) -> ApiKey | None:
    """Find the key for a provider whose settings have none. Return None for a local server, which may need none."""
    local = is_local(provider, entry)
    if user_config.uses_key_references:
        candidates = [name for name in variables if "OAUTH" not in name] or ["MODEL_API_KEY"]
        variable = next((name for name in candidates if name in user_config.env), candidates[-1])
        return ApiKey(key_references.format_reference(variable, optional=local))
    key = read_stored_key(user_config, get_default_agent(user_config)[0], provider, variables)
    if not key and not local:
        raise BadInput("no_key", provider=provider, variables=", ".join(variables[-1:]) or "apiKey")
    return key


def is_login(key: object) -> bool:
    return str(key).startswith("sk-ant-oat")


def reject_login(provider: str, entry: Json, *keys: object) -> None:
    by_login = provider in LOGIN_ONLY_PROVIDERS or entry.get("auth") in ("oauth", "token")
    if by_login or any(map(is_login, (entry.get("apiKey"), *keys))):
        raise LoginNotUsable("oauth_login", provider=provider)
