"""What a private gateway borrows from the user's set-up: one model, one search provider, and their keys."""

import json
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..base import reading
from ..base.problems import BadInput
from ..base.shapes import Json, dig, rows, string, table
from . import config, credentials, plugins
from .config import Config
from .endpoint import is_address, is_nearby
from .provision import Installation
from .releases import PINNED

# Providers that have no API key at all.
_LOGIN_ONLY = {"openai-codex", "codex", "claude-cli", "github-copilot", "google-gemini-cli", "qwen-portal"}
_SECRET_NAME = re.compile(r"(?i)api.?key$|token$|secret$|password$")
_PLAIN_HEADER = re.compile(r"(?i)accept.*|.*-(beta|version)|content-type|(http-)?referer|user-agent|x-title")
_KEYLESS = {"ollama": "ollama-local", "lmstudio": "lmstudio-local"}


class Key(str):
    """A secret in the borrowed settings. It must be exchanged for a stand-in before a gateway gets them."""


@dataclass(frozen=True)
class Wish:
    model: str | None = None
    model_config: Path | None = None
    api_base: str | None = None
    search: bool = True


@dataclass
class Loan:
    installation: Installation
    model: str
    thinking: str | None
    settings: Json = field(repr=False)
    env: dict[str, Key] = field(default_factory=dict, repr=False)
    search: str | None = None
    # Plugins that the release does not bundle, and whether the run can go on without each.
    unbundled: list[tuple[plugins.Provider, bool]] = field(default_factory=list)

    def do_without(self, provider: plugins.Provider) -> None:
        table(self.settings, "plugins", "entries").pop(provider.plugin, None)
        if provider.name == self.search:
            self.search, self.settings["tools"]["web"]["search"] = None, {"enabled": False}

    @property
    def prices(self) -> Json:
        """Dollars for a million tokens, where the settings give them."""
        provider, _, name = self.model.partition("/")
        models = rows(self.settings, "models", "providers", provider, "models")
        return next((table(model, "cost") for model in models if model.get("id") == name), {})


def users_release(user: Config) -> str:
    """That of the `openclaw` on the PATH, else the one that last wrote the config, else the pinned one."""
    version = string(user.data, "meta", "lastTouchedVersion")
    if found := shutil.which("openclaw"):
        with suppress(OSError, ValueError):
            package = json.loads(Path(found).resolve().with_name("package.json").read_bytes())
            version = string(package, "version") if string(package, "name") == "openclaw" else version
    return version or PINNED


def _default_agent(user: Config) -> tuple[str, Json]:
    agents = {string(row, "id"): row for row in rows(user.data, "agents", "list")} | table(
        user.data, "agents", "entries"
    )
    chosen = next((name for name, row in agents.items() if dig(row, "default")), next(iter(agents), "main"))
    return chosen, table(agents, chosen)


def _given_providers(path: Path) -> Json:
    content = reading.read_json(path)
    providers = table(content, "providers") or table(content, "models", "providers")
    if not providers or not all(isinstance(provider, dict) for provider in providers.values()):
        raise BadInput("model_config_shape", path=path)
    return providers


def _model(user: Config, wish: Wish, given: Json) -> str:
    if wish.model_config:
        offered = [f"{name}/{string(model, 'id')}" for name in given for model in rows(given[name], "models")]
        matches = [ref for ref in offered if wish.model in (None, ref, ref.partition("/")[2])]
        if len(matches) == 1:
            return matches[0]
        provider = (wish.model or "").partition("/")[0]
        if not wish.model or provider not in given or rows(given[provider], "models"):
            raise BadInput("model_not_in_config", path=wish.model_config, known=", ".join(offered) or "–")
        return wish.model
    own = (_default_agent(user)[1].get("model"), dig(user.data, "agents", "defaults", "model"))
    name = wish.model or next(filter(None, map(config.primary, own)), "")
    if not name:
        raise BadInput("no_model", path=user.where.config)
    name = config.resolve_alias(user.data, name)
    if "/" not in name and not wish.api_base:
        raise BadInput("model_without_provider", model=name)
    # A provider's name has no capitals. Qwen/Qwen3-32B is what a server calls its model.
    provider, slash, _ = name.partition("/")
    is_ref = slash and (
        not wish.api_base or provider == provider.lower() or dig(user.data, "models", "providers", provider)
    )
    return name if is_ref else f"custom/{name}"


def _with_keys(value: Any, user: Config, path: tuple[str, ...]) -> Any:
    """A copy in which each secret has been looked up, and is a `Key`."""
    name, parent = path[-1], path[-2]
    in_header = parent == "headers" and not _PLAIN_HEADER.fullmatch(name)
    secret = in_header or _SECRET_NAME.search(name) or (parent, name) == ("auth", "value")
    if secret and (isinstance(value, str) or string(value, "source")):
        if value in _KEYLESS.values():
            return value
        # A bare variable's name is the oldest form of reference.
        named = user.env.get(value) if isinstance(value, str) and value.isupper() else None
        found, missing = (named, "") if named else credentials.resolve(value, user)
        if missing:
            raise BadInput("key_unresolved", key=".".join(path), missing=missing)
        return Key(found.strip())
    if isinstance(value, dict):
        return {key: _with_keys(item, user, (*path, key)) for key, item in value.items()}
    return [_with_keys(item, user, path) for item in value] if isinstance(value, list) else value


def _stored_key(user: Config, provider: str, variables: list[str]) -> Key | None:
    """Refuses a provider that has only a login: refreshing a copy of one can end the user's own."""
    stored = credentials.profiles(user, _default_agent(user)[0], provider)
    keys = [credentials.resolve(p.get("keyRef") or p.get("key"), user)[0] for p in stored if p.get("type") == "api_key"]
    keys += [user.env.get(name, "") for name in variables if "OAUTH" not in name]
    if key := next(filter(None, keys), None):
        return Key(key.strip())
    if any(p.get("type") in ("oauth", "token") for p in stored) or any(user.env.get(name) for name in variables):
        raise BadInput("oauth_login", provider=provider)
    return None


def _entry(user: Config, wish: Wish, given: Json, provider: str, name: str) -> Json:
    """The provider's settings; empty for one that OpenClaw knows by itself."""
    if wish.model_config:
        entry = dict(config.filled(given[provider], user.env, wish.model_config))
    else:
        entry = dict(table(user.data, "models", "providers", provider))
    entry.pop("localService", None)
    if wish.api_base:
        entry = (entry or {"api": "openai-completions", "apiKey": user.env.get("MODEL_API_KEY", "unused")}) | {
            "baseUrl": wish.api_base
        }
        if not any(model.get("id") == name for model in rows(entry, "models")):
            entry["models"] = [{"id": name}]
    if "baseUrl" in entry and not is_address(string(entry, "baseUrl")):
        raise BadInput("model_address", provider=provider)
    if (wish.model_config or wish.api_base) and rows(entry, "models"):
        # Without this, a server that OpenClaw does not know is not asked for its token counts.
        counted = {"compat": {"supportsUsageInStreaming": True}} if entry.get("api") == "openai-completions" else {}
        entry["models"] = [config.merged({"name": m.get("id")} | counted, m) for m in rows(entry, "models")]
    if provider in _LOGIN_ONLY or entry.get("auth") in ("oauth", "token"):
        raise BadInput("oauth_login", provider=provider)
    for setting in ("request.proxy", "request.tls", *(["auth"] if entry.get("auth") == "aws-sdk" else [])):
        if dig(entry, *setting.split(".")):
            raise BadInput("model_setting", provider=provider, setting=setting)
    return table(_with_keys(entry, user, ("models", "providers", provider)))


def borrow(user: Config, wish: Wish, install: Callable[[], Installation]) -> Loan:
    """`install` may be a long download, so what can be checked without it is checked first."""
    given = _given_providers(wish.model_config) if wish.model_config else {}
    model = _model(user, wish, given)
    provider, _, name = model.partition("/")
    entry, installation = _entry(user, wish, given, provider, name), install()
    plugin = plugins.model_provider(installation, provider)
    if not entry and not plugin:
        raise BadInput("provider_unknown", provider=provider, path=user.where.config)
    tuned = {k: v for k, v in table(user.data, "agents", "defaults", "models", model).items() if k == "params"}
    thinking = string(_default_agent(user)[1], "thinkingDefault") or string(
        user.data, "agents", "defaults", "thinkingDefault"
    )
    defaults: Json = {"model": {"primary": model}} | ({"models": {model: tuned}} if tuned else {})
    loan = Loan(
        installation, model, None if wish.model_config else thinking or None, {"agents": {"defaults": defaults}}
    )
    if loan.thinking:  # OpenClaw lowers a default to what the model can do. A level that is asked for, it refuses.
        defaults["thinkingDefault"] = loan.thinking
    in_header = any(re.search("(?i)auth|key|token", name) for name in table(entry, "headers"))
    if not entry.get("apiKey") and not dig(entry, "request", "auth") and not in_header:
        variables = plugin.variables if plugin else []
        key = _stored_key(user, provider, variables)
        local = provider in _KEYLESS or is_nearby(urlsplit(string(entry, "baseUrl")).hostname or "far.away")
        if not key and not local:
            raise BadInput("no_key", provider=provider, variables=", ".join(variables[-1:]) or "apiKey")
        if entry or not variables:
            entry["apiKey"] = key or _KEYLESS.get(provider, "unused")
        else:
            loan.env[variables[-1]] = key or Key(_KEYLESS[provider])
    if any(str(key).startswith("sk-ant-oat") for key in (entry.get("apiKey"), *loan.env.values())):
        raise BadInput("oauth_login", provider=provider)
    if entry:
        loan.settings["models"] = {"providers": {provider: entry}}
    if plugin and plugin.package:
        loan.unbundled.append((plugin, bool(entry.get("baseUrl") and entry.get("models"))))
    if wish.search:
        _add_search(loan, user)
    return loan


def _add_search(loan: Loan, user: Config) -> None:
    settings, known = table(user.data, "tools", "web", "search"), plugins.search_providers(loan.installation)

    def own(provider: plugins.Provider) -> Json:
        return table(user.data, "plugins", "entries", provider.plugin, "config", "webSearch")

    ranked = sorted(known.values(), key=lambda provider: provider.rank or 1000)
    ready = (p for p in ranked if own(p).get("apiKey") or (p.rank and any(name in user.env for name in p.variables)))
    provider = known.get(string(settings, "provider")) if settings.get("provider") else next(ready, None)
    if settings.get("enabled") is False or provider is None:
        loan.settings = config.merged(loan.settings, {"tools": {"web": {"search": {"enabled": False}}}})
        return
    entry: Json = {"enabled": True} | ({"config": {"webSearch": own(provider)}} if own(provider) else {})
    kept = {key: settings[key] for key in ("maxResults", "timeoutSeconds") if key in settings}
    search: Json = {
        "tools": {"web": {"search": kept | {"provider": provider.name}}},
        "plugins": {"entries": {provider.plugin: entry}},
    }
    # Ollama searches through the server that its models are on.
    host = table(user.data, "models", "providers", provider.plugin)
    if host.get("baseUrl") and not dig(loan.settings, "models", "providers", provider.plugin):
        address = {key: host[key] for key in ("baseUrl", "api", "apiKey") if key in host}
        search["models"] = {"providers": {provider.plugin: address | {"models": []}}}
    loan.settings = config.merged(loan.settings, {k: _with_keys(v, user, ("", k)) for k, v in search.items()})
    loan.env = {name: Key(user.env[name]) for name in provider.variables if name in user.env} | loan.env
    loan.search = provider.name
    if provider.package:
        loan.unbundled.append((provider, True))
