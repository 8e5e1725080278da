"""Look up the agents that a config declares, and their settings."""

from ...core.json_access import Json, get_dict, get_dicts, get_nested, get_string


def get_declared_agents(config: Json) -> dict[str, Json]:
    """Return each declared agent's settings by its id. Before 2026.8.1, the config holds them as a list."""
    keyed = {name: entry for name, entry in get_dict(config, "agents", "entries").items() if isinstance(entry, dict)}
    return {get_string(row, "id"): row for row in get_dicts(config, "agents", "list")} | keyed


def get_agent_entry(config: Json, agent: str) -> Json:
    return get_declared_agents(config).get(agent, {})


def get_agent_setting(config: Json, agent: str, *path: str) -> object:
    own = get_nested(get_agent_entry(config, agent), *path)
    return get_nested(config, "agents", "defaults", *path) if own is None else own


def get_agent_path(config: Json, agent: str) -> str:
    """Return the dotted key of the agent's own settings."""
    listed = [get_string(row, "id") for row in get_dicts(config, "agents", "list")]
    return f"agents.list[{listed.index(agent)}]" if agent in listed else f"agents.entries.{agent}"
