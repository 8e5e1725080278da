"""A model of our own beside the user's, for a turn that costs nothing."""

from ...core.json_access import Json, dig

MODEL = "clawprof-rehearsal/scripted"


def settings(others: Json, url: str) -> Json:
    """To be merged into `others`. A config that lists its models allows no further one."""
    provider, _, name = MODEL.partition("/")
    model = {"id": name, "name": name, "contextWindow": 200_000}
    entry = {"baseUrl": f"{url}/v1", "apiKey": "unused", "api": "openai-completions", "models": [model]}
    listed: Json = (
        {"agents": {"defaults": {"models": {MODEL: {}}}}} if dig(others, "agents", "defaults", "models") else {}
    )
    return {"models": {"providers": {provider: entry}}} | listed
