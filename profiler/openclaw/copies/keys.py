"""The API keys of the models that a copy is to call. A login is never lent: using a copy of one can end it."""

from ...base.problems import BadInput
from ...base.shapes import Json, dig, string
from .. import choice, credentials, plugins
from .original import Original

_CLI_RUNTIMES = ("claude-cli", "google-gemini-cli")


def lent(original: Original) -> tuple[Json, dict[str, str]]:
    """Settings and variables for the keys that OpenClaw has stored, which are not in the config."""
    providers: Json = {}
    env: dict[str, str] = {}
    for model in dict.fromkeys(original.models):
        if "/" not in model:
            raise BadInput("copy_bare_model", model=model)
        provider, entry = model.partition("/")[0], original.provider(model)
        plugin = plugins.model_provider(original.installation, provider)
        variables = [name for name in (plugin.variables if plugin else ()) if "OAUTH" not in name]
        try:
            key = _key(original, model, plugin.variables if plugin else [])
        except BadInput as problem:
            raise BadInput("copy_login", provider=provider) if problem.key == "oauth_login" else problem from None
        if key and entry:
            providers[provider] = {"apiKey": key}
        elif key:
            env |= dict.fromkeys(variables, key)
        elif variables and not (choice.has_key(entry) or entry.get("auth") or choice.is_local(provider, entry)):
            raise BadInput("copy_no_key", provider=provider, variable=variables[-1])
    return {"models": {"providers": providers}}, env


def _key(original: Original, model: str, variables: list[str]) -> str | None:
    user, provider, entry = original.user, model.partition("/")[0], original.provider(model)
    choice.refuse_login(provider, entry, credentials.resolve(entry.get("apiKey"), user)[0])
    holders = (entry, dig(user.data, "agents", "defaults", "models", model))
    if any(string(holder, "agentRuntime", "id") in _CLI_RUNTIMES for holder in holders):
        raise BadInput("oauth_login", provider=provider)
    key = None if choice.has_key(entry) else choice.stored_key(user, original.agent, provider, variables)
    choice.refuse_login(provider, {}, key)
    return key


def replaces_login(original: Original) -> list[str]:
    """The providers that the user may be using through a login, while the copy uses an API key."""
    providers = dict.fromkeys(model.partition("/")[0] for model in original.models)
    stored = {name: credentials.profiles(original.user, original.agent, name) for name in providers}
    return [name for name in stored if any(p.get("type") in ("oauth", "token") for p in stored[name])]
