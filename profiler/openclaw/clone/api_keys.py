"""Choose the secrets that a copy gets. It never gets a login, since using a copy of one can end the original."""

import re
from typing import Any

from ...core.errors import BadInput
from ...core.json_access import Json, get_dict, get_string, get_strings
from ..config import credentials, model_resolution
from ..config.config_file import Config
from ..errors import LoginNotUsable
from . import installed_plugins
from .path_mapping import contains_login
from .source_setup import SourceSetup

_CLI_RUNTIMES = ("claude-cli", "google-gemini-cli")
LOGIN_VARIABLE = re.compile(r"(?i).*(OAUTH|REFRESH_?TOKEN|SESSION_?(STRING|TOKEN|COOKIE)).*")


def read_stored_keys(setup: SourceSetup) -> tuple[Json, dict[str, str]]:
    """Return settings and variables for the models' keys that OpenClaw has stored outside the config."""
    providers: Json = {}
    env: dict[str, str] = {}
    for model in dict.fromkeys(setup.models):
        if "/" not in model:
            raise BadInput("copy_bare_model", model=model)
        provider, entry = model.partition("/")[0], setup.get_provider_settings(model)
        known = installed_plugins.find_key_variables(setup, provider) or []
        variables = [name for name in known if "OAUTH" not in name]
        try:
            key = _find_stored_key(setup, model, known)
        except LoginNotUsable:
            raise LoginNotUsable("copy_login", provider=provider) from None
        if key and entry:
            providers[provider] = {"apiKey": key}
        elif key:
            env |= dict.fromkeys(variables, key)
        elif variables and not (
            model_resolution.has_key(entry) or entry.get("auth") or model_resolution.is_local(provider, entry)
        ):
            raise BadInput("copy_no_key", provider=provider, variable=variables[-1])
    return {"models": {"providers": providers}}, env


def _find_stored_key(setup: SourceSetup, model: str, variables: list[str]) -> str | None:
    user_config, provider, entry = setup.user_config, model.partition("/")[0], setup.get_provider_settings(model)
    written, missing = credentials.resolve(entry.get("apiKey", ""), user_config)
    if missing and get_string(entry, "apiKey", "source") != "exec":
        raise BadInput("copy_key_unread", key=f"models.providers.{provider}.apiKey", missing=missing)
    model_resolution.reject_login(provider, entry, written)
    if setup.find_runtime(model) in _CLI_RUNTIMES:
        raise LoginNotUsable("oauth_login", provider=provider)
    key = (
        None
        if model_resolution.has_key(entry)
        else model_resolution.read_stored_key(user_config, setup.agent, provider, variables)
    )
    model_resolution.reject_login(provider, {}, key)
    return key


def resolve_secret_references(value: Any, user_config: Config) -> Any:
    """Replace each reference to a secret with the secret, or leave it out, as an unresolved one can stop a gateway.

    A secret that a command gives is left to the copy, which runs that command as the user's gateway does."""
    if isinstance(value, list):
        return [resolve_secret_references(item, user_config) for item in value]
    if get_string(value, "source") in ("env", "file", "store") and get_string(value, "id"):
        value = credentials.resolve(value, user_config)[0].strip() or None
    if isinstance(value, dict):
        items = {name: resolve_secret_references(item, user_config) for name, item in value.items()}
        return {name: item for name, item in items.items() if item is not None or value[name] is None}
    return None if model_resolution.is_login(value) else value


def find_servers_with_login(user_config: Config) -> list[str]:
    """List the MCP servers that use a login. No copy starts them."""

    def has_login(server: Json) -> bool:
        texts = [*get_strings(server, "args"), *map(str, get_dict(server, "env").values())]
        files = (user_config.locations.expand(text.rpartition("=")[2]) for text in texts if text.endswith(".json"))
        named = any(map(LOGIN_VARIABLE.fullmatch, get_dict(server, "env")))
        return server.get("auth") == "oauth" or named or any(map(contains_login, files))

    servers = get_dict(user_config.data, "mcp", "servers")
    return [
        name
        for name in servers
        if get_dict(servers, name).get("enabled") is not False and has_login(get_dict(servers, name))
    ]


def find_providers_with_login(setup: SourceSetup) -> list[str]:
    """List the providers that the user may be using through a login, while the copy uses an API key."""
    providers = dict.fromkeys(model.partition("/")[0] for model in setup.models)
    stored = {name: credentials.read_auth_profiles(setup.user_config, setup.agent, name) for name in providers}
    return [name for name in stored if any(p.get("type") in ("oauth", "token") for p in stored[name])]
