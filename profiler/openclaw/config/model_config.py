"""What a private gateway borrows from the user's set-up: one model, one search provider, and their keys."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...core import reading
from ...core.errors import BadInput
from ...core.json_access import Json, dig, get_dict, get_dicts, get_string
from ...llm.usage import Prices
from ..gateway.provision import Installation
from ..releases import Release
from . import config_file, key_references, model_resolution, plugins
from .config_file import Config
from .model_resolution import KEYLESS, ApiKey, ModelSpec, default_agent, with_keys
from .pricing import PriceBook


@dataclass
class ModelConfig:
    installation: Installation
    model: str
    thinking: str | None
    settings: Json = field(repr=False)
    env: dict[str, ApiKey] = field(default_factory=dict, repr=False)
    search: str | None = None
    # Plugins that the release does not bundle, and whether the run can go on without each.
    unbundled: list[tuple[plugins.Provider, bool]] = field(default_factory=list)

    def do_without(self, provider: plugins.Provider) -> None:
        get_dict(self.settings, "plugins", "entries").pop(provider.plugin, None)
        if provider.name == self.search:
            self.search, self.settings["tools"]["web"]["search"] = None, {"enabled": False}

    @property
    def prices(self) -> Prices | None:
        return PriceBook(self.settings, self.installation.script.parent).of(self.model)


def users_release(user: Config) -> str | None:
    """That of the `openclaw` on the PATH, else the one that last wrote the config."""
    version = get_string(user.data, "meta", "lastTouchedVersion")
    if found := shutil.which("openclaw"):
        package = reading.object_or_empty(Path(found).resolve().with_name("package.json"))
        version = get_string(package, "version") if get_string(package, "name") == "openclaw" else version
    return version or None


def borrow(user: Config, wish: ModelSpec, install: Callable[[], Installation]) -> ModelConfig:
    """`install` may be a long download, so what can be checked without it is checked first."""
    model, entry = model_resolution.chosen(user, wish)
    provider, installation = model.partition("/")[0], install()
    plugin = plugins.model_provider(installation, provider)
    if not entry and not plugin:
        raise BadInput("provider_unknown", provider=provider, path=user.where.config)
    tuned = {k: v for k, v in get_dict(user.data, "agents", "defaults", "models", model).items() if k == "params"}
    if provider == "openai":  # Or Codex could run it, with tools of its own that nothing here confines.
        tuned["agentRuntime"] = {"id": Release(installation.version).own_runtime}
    thinking = get_string(default_agent(user)[1], "thinkingDefault") or get_string(
        user.data, "agents", "defaults", "thinkingDefault"
    )
    defaults: Json = {"model": {"primary": model}} | ({"models": {model: tuned}} if tuned else {})
    loan = ModelConfig(
        installation, model, None if wish.model_config else thinking or None, {"agents": {"defaults": defaults}}
    )
    if loan.thinking:  # OpenClaw lowers a default to what the model can do. A level that is asked for, it refuses.
        defaults["thinkingDefault"] = loan.thinking
    if not model_resolution.has_key(entry):
        variables = plugin.variables if plugin else []
        key = model_resolution.key_for(user, provider, entry, variables)
        if entry or not variables:
            entry["apiKey"] = key or KEYLESS.get(provider, "unused")
        else:
            loan.env[variables[-1]] = key or ApiKey(KEYLESS[provider])
    model_resolution.refuse_login(provider, entry, *loan.env.values())
    for listed in get_dicts(entry, "models"):
        if any(get_dict(listed, "cost").values()) and not config_file.prices(
            listed
        ):  # OpenClaw takes the other half for free.
            del listed["cost"]
    if entry:
        loan.settings["models"] = {"providers": {provider: entry}}
    if plugin and plugin.package:
        loan.unbundled.append((plugin, bool(entry.get("baseUrl") and entry.get("models"))))
    if wish.search:
        _add_search(loan, user)
    return loan


def _add_search(loan: ModelConfig, user: Config) -> None:
    settings, known = get_dict(user.data, "tools", "web", "search"), plugins.search_providers(loan.installation)

    def own(provider: plugins.Provider) -> Json:
        return get_dict(user.data, "plugins", "entries", provider.plugin, "config", "webSearch")

    ranked = sorted(known.values(), key=lambda provider: provider.rank or 1000)
    ready = (p for p in ranked if own(p).get("apiKey") or (p.rank and any(name in user.env for name in p.variables)))
    provider = known.get(get_string(settings, "provider")) if settings.get("provider") else next(ready, None)
    if settings.get("enabled") is False or provider is None:
        loan.settings = config_file.merged(loan.settings, {"tools": {"web": {"search": {"enabled": False}}}})
        return
    entry: Json = {"enabled": True} | ({"config": {"webSearch": own(provider)}} if own(provider) else {})
    kept = {key: settings[key] for key in ("maxResults", "timeoutSeconds") if key in settings}
    search: Json = {
        "tools": {"web": {"search": kept | {"provider": provider.name}}},
        "plugins": {"entries": {provider.plugin: entry}},
    }
    # Ollama searches through the server that its models are on.
    host = get_dict(user.data, "models", "providers", provider.plugin)
    if host.get("baseUrl") and not dig(loan.settings, "models", "providers", provider.plugin):
        address = {key: host[key] for key in ("baseUrl", "api", "apiKey") if key in host}
        search["models"] = {"providers": {provider.plugin: address | {"models": []}}}
    loan.settings = config_file.merged(loan.settings, {k: with_keys(v, user, ("", k)) for k, v in search.items()})
    found = (name for name in provider.variables if name in user.env)
    loan.env = {
        name: ApiKey(key_references.to(name) if user.keys_elsewhere else user.env[name]) for name in found
    } | loan.env
    loan.search = provider.name
    if provider.package:
        loan.unbundled.append((provider, True))
