"""Settings under which both web tools reach a server of ours, on every release.

`web_search` uses Ollama's provider, which needs no key and posts to the address of Ollama's models. `web_fetch` will
not go to loopback, so it goes through the gateway's proxy, under a user agent by which the proxy knows it.
"""

from ...core.json_access import Json, get_dict, get_string
from .config_file import LOCAL_SERVERS

SEARCH_PATH = "/api/experimental/web_search"


def get_ollama_address(settings: Json) -> str:
    """Return the address to which requests other than searches must be forwarded, in case the model is Ollama's."""
    return get_string(settings, "models", "providers", "ollama", "baseUrl") or LOCAL_SERVERS["ollama"]


def build_settings(other_settings: Json, address: str, user_agent: str) -> Json:
    provider = {} if get_dict(other_settings, "models", "providers", "ollama") else {"api": "ollama", "models": []}
    fetch = {"useTrustedEnvProxy": True, "userAgent": user_agent}
    return {
        "models": {"providers": {"ollama": provider | {"baseUrl": address}}},
        "tools": {"web": {"search": {"provider": "ollama"}, "fetch": fetch}},
    }
