"""Add a mock model beside the user's, for a turn that costs nothing."""

from ...core.json_access import Json, get_nested

MODEL = "clawprof-rehearsal/scripted"


def build_settings(other_settings: Json, url: str) -> Json:
    """Return settings to merge into `other_settings`. A config with a list of allowed models must list the mock too."""
    provider, _, name = MODEL.partition("/")
    model = {"id": name, "name": name, "contextWindow": 200_000}
    entry = {"baseUrl": f"{url}/v1", "apiKey": "unused", "api": "openai-completions", "models": [model]}
    listed: Json = (
        {"agents": {"defaults": {"models": {MODEL: {}}}}}
        if get_nested(other_settings, "agents", "defaults", "models")
        else {}
    )
    return {"models": {"providers": {provider: entry}}} | listed
