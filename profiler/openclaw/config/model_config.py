"""Extract what a private gateway needs from the user's set-up: one model, one search provider, and their keys."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...core import reading
from ...core.errors import BadInput
from ...core.json_access import Json, get_dict, get_dicts, get_nested, get_string
from ...llm.usage import Prices
from ..gateway.provision import Installation
from ..releases import Release
from . import config_file, key_references, model_resolution, plugins
from .config_file import Config
from .model_resolution import PLACEHOLDER_KEYS, ApiKey, ModelSpec, get_default_agent, resolve_keys
from .pricing import PriceBook


@dataclass
class ModelConfig:
    installation: Installation
    model: str
    thinking: str | None
    settings: Json = field(repr=False)
    env: dict[str, ApiKey] = field(default_factory=dict, repr=False)
    search_provider: str | None = None
    # Plugins that the release does not bundle, and whether the run can go on without each.
    unbundled_plugins: list[tuple[plugins.Provider, bool]] = field(default_factory=list)

    def disable_plugin(self, provider: plugins.Provider) -> None:
        get_dict(self.settings, "plugins", "entries").pop(provider.plugin, None)
        if provider.name == self.search_provider:
            self.search_provider, self.settings["tools"]["web"]["search"] = None, {"enabled": False}

    @property
    def prices(self) -> Prices | None:
        return PriceBook(self.settings, self.installation.script.parent).look_up(self.model)


def detect_user_release(user_config: Config) -> str | None:
    """Return the version of the `openclaw` on the PATH, or else the version that last wrote the config."""
    version = get_string(user_config.data, "meta", "lastTouchedVersion")
    if found := shutil.which("openclaw"):
        package = reading.read_object_or_empty(Path(found).resolve().with_name("package.json"))
        version = get_string(package, "version") if get_string(package, "name") == "openclaw" else version
    return version or None


def build_model_config(user_config: Config, spec: ModelSpec, install: Callable[[], Installation]) -> ModelConfig:
    """Resolve the model and its keys. `install` may be a long download, so check what does not need it first."""
    model, entry = model_resolution.resolve_model(user_config, spec)
    provider, installation = model.partition("/")[0], install()
    plugin = plugins.find_model_provider(installation, provider)
    if not entry and not plugin:
        raise BadInput("provider_unknown", provider=provider, path=user_config.locations.config)
    user_defaults = get_dict(user_config.data, "agents", "defaults")
    model_settings = {k: v for k, v in get_dict(user_defaults, "models", model).items() if k == "params"}
    if provider == "openai":  # Otherwise Codex could run it, with its own tools, which nothing here confines.
        model_settings["agentRuntime"] = {"id": Release(installation.version).own_runtime_id}
    agent_entry = get_default_agent(user_config)[1]
    thinking = get_string(agent_entry, "thinkingDefault") or get_string(user_defaults, "thinkingDefault")
    defaults: Json = {"model": {"primary": model}} | ({"models": {model: model_settings}} if model_settings else {})
    model_config = ModelConfig(
        installation, model, None if spec.model_config else thinking or None, {"agents": {"defaults": defaults}}
    )
    # Set it as a default, which OpenClaw lowers to what the model supports. It refuses a requested level instead.
    if model_config.thinking:
        defaults["thinkingDefault"] = model_config.thinking
    if not model_resolution.has_key(entry):
        variables = plugin.variables if plugin else []
        key = model_resolution.find_api_key(user_config, provider, entry, variables)
        if entry or not variables:
            entry["apiKey"] = key or PLACEHOLDER_KEYS.get(provider, "unused")
        else:
            model_config.env[variables[-1]] = key or ApiKey(PLACEHOLDER_KEYS[provider])
    model_resolution.reject_login(provider, entry, *model_config.env.values())
    for listed in get_dicts(entry, "models"):
        if any(get_dict(listed, "cost").values()) and not config_file.get_prices(listed):
            del listed["cost"]  # Given only some prices, OpenClaw would treat the missing ones as zero.
    if entry:
        model_config.settings["models"] = {"providers": {provider: entry}}
    if plugin and plugin.package:
        model_config.unbundled_plugins.append((plugin, bool(entry.get("baseUrl") and entry.get("models"))))
    if spec.search:
        _add_search(model_config, user_config)
    return model_config


def _add_search(model_config: ModelConfig, user_config: Config) -> None:
    settings = get_dict(user_config.data, "tools", "web", "search")
    known = plugins.find_search_providers(model_config.installation)

    def get_search_config(provider: plugins.Provider) -> Json:
        return get_dict(user_config.data, "plugins", "entries", provider.plugin, "config", "webSearch")

    def has_key(provider: plugins.Provider) -> bool:
        in_env = provider.rank and any(name in user_config.env for name in provider.variables)
        return bool(get_search_config(provider).get("apiKey") or in_env)

    ready = filter(has_key, sorted(known.values(), key=lambda provider: provider.rank or 1000))
    provider = known.get(get_string(settings, "provider")) if settings.get("provider") else next(ready, None)
    if settings.get("enabled") is False or provider is None:
        disabled = {"tools": {"web": {"search": {"enabled": False}}}}
        model_config.settings = config_file.deep_merge(model_config.settings, disabled)
        return
    search_config = get_search_config(provider)
    entry: Json = {"enabled": True} | ({"config": {"webSearch": search_config}} if search_config else {})
    kept = {key: settings[key] for key in ("maxResults", "timeoutSeconds") if key in settings}
    search: Json = {
        "tools": {"web": {"search": kept | {"provider": provider.name}}},
        "plugins": {"entries": {provider.plugin: entry}},
    }
    # Ollama searches through the server that its models are on.
    host = get_dict(user_config.data, "models", "providers", provider.plugin)
    if host.get("baseUrl") and not get_nested(model_config.settings, "models", "providers", provider.plugin):
        address = {key: host[key] for key in ("baseUrl", "api", "apiKey") if key in host}
        search["models"] = {"providers": {provider.plugin: address | {"models": []}}}
    search = {name: resolve_keys(section, user_config, ("", name)) for name, section in search.items()}
    model_config.settings = config_file.deep_merge(model_config.settings, search)
    found = (name for name in provider.variables if name in user_config.env)
    model_config.env = {
        name: ApiKey(
            key_references.format_reference(name) if user_config.uses_key_references else user_config.env[name]
        )
        for name in found
    } | model_config.env
    model_config.search_provider = provider.name
    if provider.package:
        model_config.unbundled_plugins.append((provider, True))
