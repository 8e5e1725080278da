"""Point a copy's models at a mock, on the wire that each one uses, and keep the models' keys out of the copy."""

import json
from dataclasses import dataclass
from pathlib import Path

from ...core import writing
from ...core.json_access import Json, get_dict, get_dicts, get_nested, get_string
from ..config import config_file, edits, model_resolution, plugins
from ..config.setting import Setting
from ..events.messages import CLAUDE_CODE, CODEX, OWN_RUNTIME
from . import installed_plugins
from .source_setup import SourceSetup

# It is made up, and only has to look like a key.
_KEY = "sk-made-up-key-for-a-mock-model"
# The address of a mock that is never called, for a copy in which only commands run.
UNUSED_URL = "http://127.0.0.1:1"
_STAND_IN_PROVIDER = "clawprof-mock"
_COMPLETIONS = "openai-completions"
# The wires that the mock speaks, with the path that a base URL has on each.
_BASE_PATHS = {
    _COMPLETIONS: "/v1",
    "openai-responses": "/v1",
    "anthropic-messages": "",
    "google-generative-ai": "/v1beta",
    "ollama": "",
}
# A part of the name of another wire or of its provider, and the mock's wire that is nearest to it.
_NEAREST_WIRES = {
    "responses": "openai-responses",
    "codex": "openai-responses",
    "anthropic": "anthropic-messages",
    "claude": "anthropic-messages",
    "bedrock": "anthropic-messages",
    "minimax": "anthropic-messages",
    "google": "google-generative-ai",
    "ollama": "ollama",
}
# These providers sign in before they send a request, whatever their address is.
_SIGN_IN_PROVIDERS = {"amazon-bedrock", "anthropic-vertex", "google-vertex", *model_resolution.LOGIN_ONLY_PROVIDERS}
_CONNECTION_KEYS = ("auth", "authHeader", "headers", "request", "localService", "baseUrl", "apiKey")
_CODEX_PARAMS = {"thinking", "fastMode", "fast_mode", "fastAutoOnSeconds"}
CLAUDE_CODE_QUIET = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")


@dataclass(frozen=True)
class ModelRoute:
    """How a model's requests reach the mock."""

    model: str
    runtime: str
    wire: str
    is_own_wire: bool = True  # Otherwise the mock cannot stand in for the provider, and the nearest wire is used.

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def mock_model(self) -> str:
        return self.model if self.is_own_wire else f"{_STAND_IN_PROVIDER}/{self.model.partition('/')[2]}"


def _choose_runtime(setup: SourceSetup, model: str) -> str:
    named, provider = setup.find_runtime(model), model.partition("/")[0]
    if named not in ("", "auto", "default"):
        return OWN_RUNTIME if named == "pi" else named
    # Codex is the default for OpenAI's own route, where its plugin is installed and the config shapes no request.
    entry = setup.get_provider_settings(model)
    keys = [*setup.find_setting_keys("params"), *setup.find_setting_keys("models", model, "params")]
    params = {name for key in keys for name in get_dict(edits.get_value(setup.user_config.data, key))}
    is_own_route = "api.openai.com" in (get_string(entry, "baseUrl") or "api.openai.com") and not (
        entry.get("api") == _COMPLETIONS or entry.keys() & {"headers", "params", "request"} or params - _CODEX_PARAMS
    )
    has_codex = any(plugin.id == CODEX for plugin in installed_plugins.find_plugins(setup))
    if provider in ("openai", CODEX) and is_own_route and has_codex and setup.allows_plugin(CODEX):
        return CODEX
    return CLAUDE_CODE if provider == CLAUDE_CODE else OWN_RUNTIME


def find_route(setup: SourceSetup, model: str) -> ModelRoute:
    provider, runtime = model.partition("/")[0], _choose_runtime(setup, model)
    if runtime in (CODEX, CLAUDE_CODE) and setup.programs != "off":
        return ModelRoute(model, runtime, _NEAREST_WIRES["codex" if runtime == CODEX else "claude"])
    entries = (setup.get_provider_settings(model), plugins.find_catalogue_entry(setup.installation, provider))
    holders = [holder for entry in entries for holder in (config_file.find_listed_model(entry, model), entry)]
    api = next(filter(None, (get_string(holder, "api") for holder in holders)), "")
    nearest = next((wire for part, wire in _NEAREST_WIRES.items() if part in (api or provider)), _COMPLETIONS)
    is_own = runtime == OWN_RUNTIME and provider not in _SIGN_IN_PROVIDERS and api in ("", *_BASE_PATHS)
    return ModelRoute(model, runtime, api if api in _BASE_PATHS else nearest, is_own)


def _redirect(entry: Json, wire: str, url: str) -> Json:
    """Return a provider's entry with the mock's address and key. All else in it may shape a request, and stays."""
    kept = {name: value for name, value in entry.items() if name not in _CONNECTION_KEYS}
    models = [
        {name: value for name, value in model.items() if name not in _CONNECTION_KEYS}
        for model in get_dicts(entry, "models")
    ]
    return kept | {"baseUrl": url + _BASE_PATHS[wire], "api": wire, "apiKey": _KEY, "models": models}


def _list_stand_in_settings(setup: SourceSetup, routes: list[ModelRoute], url: str) -> list[Setting]:
    stand_ins = {route.mock_model: route for route in routes if not route.is_own_wire}
    if not stand_ins:
        return []
    names = [model.partition("/")[2] for model in stand_ins]
    entry = {"models": [{"id": name, "name": name, "contextWindow": 200_000} for name in names]}
    wire = next(iter(stand_ins.values())).wire
    settings = [Setting(("models", "providers", _STAND_IN_PROVIDER), _redirect(entry, wire, url))]
    settings.append(Setting(setup.choose_setting_key("model"), {"primary": routes[0].mock_model}))
    settings += [Setting(key, routes[1].mock_model) for key in setup.find_setting_keys("subagents", "model")]
    if get_nested(setup.user_config.data, "agents", "defaults", "models"):
        settings += [Setting(("agents", "defaults", "models", model), {}) for model in stand_ins]
    return settings


def use_model(setup: SourceSetup, model: str) -> SourceSetup:
    return setup.with_settings([Setting(setup.choose_setting_key("model"), {"primary": model})])


def use_own_runtime(setup: SourceSetup, model: str) -> SourceSetup:
    """Return the set-up with a model of this name that OpenClaw runs itself. Only a mock can answer for it."""
    route = ModelRoute(model, OWN_RUNTIME, _COMPLETIONS, is_own_wire=False)
    return setup.with_settings(_list_stand_in_settings(setup, [route, route], UNUSED_URL))


def build_codex_server(url: str) -> Json:
    options = (f'openai_base_url="{url}/v1"', "analytics.enabled=false", "check_for_update_on_startup=false")
    arguments = ["app-server", "--listen", "stdio://", *(word for option in options for word in ("-c", option))]
    return {"args": arguments, "requestTimeoutMs": 240_000}


def route_config(setup: SourceSetup, config: Json, url: str) -> Json:
    """Return a copy's config with every provider that it describes or uses at the mock's address."""
    routes, providers = [find_route(setup, model) for model in setup.models], get_dict(config, "models", "providers")
    wires = {name: api for name in providers if (api := get_string(providers, name, "api")) in _BASE_PATHS}
    wires |= {route.provider: route.wire for route in routes if route.is_own_wire and route.runtime == OWN_RUNTIME}
    redirected = {name: _redirect(get_dict(providers, name), wire, url) for name, wire in wires.items()}
    settings = [Setting(("proxy",), None)]
    if any(route.runtime == CODEX and route.is_own_wire for route in routes):
        redirected.pop("openai", None)  # At any other address, OpenClaw would not choose Codex.
        settings.append(Setting(("plugins", "entries", CODEX, "config", "appServer"), build_codex_server(url)))
    settings += [Setting(("models", "providers"), redirected), *_list_stand_in_settings(setup, routes, url)]
    return edits.apply_settings(config, settings)


def route_env(setup: SourceSetup, env: dict[str, str], home: Path, url: str) -> dict[str, str]:
    """Return a copy's variables with made-up keys for the models. For Claude Code, also write its settings."""
    routes = [find_route(setup, model) for model in setup.models]
    names = [name for route in routes for name in installed_plugins.find_key_variables(setup, route.provider) or []]
    routed = {name: value for name, value in env.items() if not name.startswith(("ANTHROPIC_", "CLAUDE_CODE_USE_"))}
    routed |= {name: _KEY for name in names if "OAUTH" not in name}
    for name in ("NO_PROXY", "no_proxy"):
        routed[name] = ",".join(filter(None, (env.get(name), "127.0.0.1")))
    if any(route.runtime == CLAUDE_CODE for route in routes):
        quiet = dict.fromkeys(CLAUDE_CODE_QUIET, "1")
        # OpenClaw removes these variables from Claude Code's environment, so they go into its own settings.
        own = {"env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": _KEY, **quiet}}
        writing.write_atomically(home / ".claude" / "settings.json", json.dumps(own))
        routed |= quiet
    return routed
