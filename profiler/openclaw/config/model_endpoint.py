"""Resolve the user's model to an HTTP endpoint, so that it can be called without OpenClaw."""

import re
from dataclasses import dataclass, field, replace

from ...core.addresses import find_url_secrets
from ...core.errors import BadInput
from ...core.json_access import Json, get_count, get_dict, get_nested, get_number, get_string, get_strings, parse_number
from ...llm.usage import Prices
from . import config_file, model_resolution
from .config_file import LOCAL_SERVERS, Config
from .model_resolution import ModelSpec
from .pricing import PriceBook, find_root_on_path

_ANTHROPIC, _OPENAI, _GOOGLE = "anthropic-messages", "openai-completions", "google-generative-ai"
# Providers that a config need not describe: the address, the API and the variables with the key.
_KNOWN_PROVIDERS = {
    "anthropic": ("https://api.anthropic.com", _ANTHROPIC, "ANTHROPIC_OAUTH_TOKEN ANTHROPIC_API_KEY"),
    "openai": ("https://api.openai.com/v1", _OPENAI, "OPENAI_API_KEY"),
    "google": ("https://generativelanguage.googleapis.com/v1beta", _GOOGLE, "GOOGLE_API_KEY GEMINI_API_KEY"),
    "openrouter": ("https://openrouter.ai/api/v1", _OPENAI, "OPENROUTER_API_KEY"),
    "xai": ("https://api.x.ai/v1", _OPENAI, "XAI_API_KEY"),
    "mistral": ("https://api.mistral.ai/v1", _OPENAI, "MISTRAL_API_KEY"),
    "groq": ("https://api.groq.com/openai/v1", _OPENAI, "GROQ_API_KEY"),
    "together": ("https://api.together.xyz/v1", _OPENAI, "TOGETHER_API_KEY"),
    "nvidia": ("https://integrate.api.nvidia.com/v1", _OPENAI, "NVIDIA_API_KEY"),
    "moonshot": ("https://api.moonshot.ai/v1", _OPENAI, "KIMI_API_KEY MOONSHOT_API_KEY"),
    "zai": ("https://api.z.ai/api/paas/v4", _OPENAI, "Z_AI_API_KEY ZAI_API_KEY"),
    "volcengine": ("https://ark.cn-beijing.volces.com/api/v3", _OPENAI, "VOLCANO_ENGINE_API_KEY"),
    "ollama": (LOCAL_SERVERS["ollama"], "ollama", "OLLAMA_API_KEY"),
    "lmstudio": (LOCAL_SERVERS["lmstudio"], _OPENAI, "LM_API_TOKEN"),
}
# For each API: the suffix that a base URL may already have, and the path to call. The last three are called through
# their OpenAI-compatible endpoints.
_API_PATHS = {
    _ANTHROPIC: ("(/v1(/messages)?)?", "/v1/messages"),
    _OPENAI: ("(/chat/completions)?", "/chat/completions"),
    "openai-responses": ("", "/chat/completions"),
    "ollama": ("(/v1)?", "/v1/chat/completions"),
    _GOOGLE: ("(/v1beta(/openai)?)?", "/v1beta/openai/chat/completions"),
}


@dataclass(frozen=True)
class ModelEndpoint:
    ref: str
    url: str = field(repr=False)
    api: str
    headers: dict[str, str] = field(repr=False)
    secrets: list[str] = field(repr=False)
    max_tokens: int | None
    max_tokens_field: str
    temperature: float
    prices: Prices | None

    @property
    def is_anthropic(self) -> bool:
        return self.api == _ANTHROPIC

    @property
    def name(self) -> str:
        return self.ref.partition("/")[2]


def _is_text_only(ref: str, entry: Json) -> bool:
    input_types = get_strings(config_file.find_listed_model(entry, ref), "input")
    return bool(input_types) and "image" not in input_types


def _resolve_vision_model(user_config: Config, spec: ModelSpec) -> tuple[str, Json]:
    """Resolve the model. As in OpenClaw, `imageModel` replaces an agent's model that takes only text."""
    ref, entry = model_resolution.resolve_model(user_config, spec)
    image_model = config_file.get_primary_model(get_nested(user_config.data, "agents", "defaults", "imageModel"))
    if _is_text_only(ref, entry) and image_model and not (spec.model or spec.model_config):
        ref, entry = model_resolution.resolve_model(user_config, replace(spec, model=image_model))
    if _is_text_only(ref, entry):
        raise BadInput("model_text_only", model=ref, path=spec.model_config or user_config.locations.config)
    return ref, entry


def _build_headers(entry: Json, *, anthropic: bool) -> dict[str, str]:
    auth, key = get_dict(entry, "request", "auth"), get_string(entry, "apiKey")
    headers = {"anthropic-version": "2023-06-01"} if anthropic else {}
    if auth.get("headerName"):
        headers[get_string(auth, "headerName")] = get_string(auth, "prefix") + get_string(auth, "value")
    elif anthropic and key and not entry.get("authHeader") and not auth.get("token"):
        headers["x-api-key"] = key
    elif bearer := get_string(auth, "token") or key:
        headers["authorization"] = f"Bearer {bearer}"
    given = get_dict(entry, "headers") | get_dict(entry, "request", "headers")
    return {name.lower(): str(value) for name, value in (headers | given).items()}


def resolve_endpoint(user_config: Config, spec: ModelSpec, *, needs_vision: bool = True) -> ModelEndpoint:
    resolve = _resolve_vision_model if needs_vision else model_resolution.resolve_model
    ref, entry = resolve(user_config, spec)
    provider, model = ref.partition("/")[0], config_file.find_listed_model(entry, ref)
    address, default_api, variables = _KNOWN_PROVIDERS.get(provider, ("", _OPENAI, ""))
    entry = {"baseUrl": address} | entry
    if not entry["baseUrl"]:
        known = ", ".join(get_dict(user_config.data, "models", "providers")) or "–"
        place = spec.model_config or user_config.locations.config
        raise BadInput("provider_address", provider=provider, path=place, known=known)
    if (api := get_string(model, "api") or get_string(entry, "api") or default_api) not in _API_PATHS:
        raise BadInput("provider_api", provider=provider, api=api)
    if not model_resolution.has_key(entry):
        entry["apiKey"] = model_resolution.find_api_key(user_config, provider, entry, variables.split())
    model_resolution.reject_login(provider, {}, entry.get("apiKey"))
    base, separator, query = entry["baseUrl"].partition("?")
    suffix, path = _API_PATHS[api]
    params = {} if spec.model_config else get_dict(user_config.data, "agents", "defaults", "models", ref, "params")
    default_field = "max_completion_tokens" if provider == "openai" else "max_tokens"
    max_tokens_field = get_string(model, "compat", "maxTokensField") or default_field
    return ModelEndpoint(
        ref=ref,
        url=re.sub(rf"{suffix}/*$", "", base, count=1) + path + separator + query,
        api=api,
        headers=_build_headers(entry, anthropic=api == _ANTHROPIC),
        secrets=[*model_resolution.iter_api_keys(entry), *find_url_secrets(entry["baseUrl"])],
        max_tokens=next(filter(None, (get_count(parse_number(one.get("maxTokens"))) for one in (params, model))), None),
        max_tokens_field="max_tokens" if api == _ANTHROPIC else max_tokens_field,
        temperature=get_number(parse_number(params.get("temperature"))) or 0,
        prices=PriceBook({"models": {"providers": {provider: entry}}}, find_root_on_path()).look_up(ref),
    )
