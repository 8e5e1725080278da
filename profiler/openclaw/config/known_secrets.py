"""List the secrets that the user's set-up holds, so that they can be cut out of text."""

import re
from collections.abc import Iterator

from ...core.addresses import find_url_secrets
from . import agent_settings, credentials
from .config_file import Config

_SECRET_NAME = re.compile(r"(?i)(key|token|secret|passw(or)?d|credentials?|authorization|access|refresh)$")
_NO_SECRET_NAME = re.compile(r"(?i)(main|session|public|declaration)_?key$")


def _walk(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        yield from (found for key, item in value.items() for found in _walk(item, key))
    elif isinstance(value, list):
        yield from (found for item in value for found in _walk(item, name))
    elif isinstance(value, str) and _SECRET_NAME.search(name) and not _NO_SECRET_NAME.search(name):
        yield value
    elif isinstance(value, str) and re.match(r"\w+://", value):
        yield from find_url_secrets(value)


def list_secrets(config: Config) -> set[str]:
    """Look in the config, the variables and the stored keys and logins."""
    agents = ["main", *agent_settings.get_declared_agents(config.data)]
    profiles = [credentials.read_all_auth_profiles(config, agent) for agent in agents]
    return set(_walk([config.data, config.env, profiles]))
