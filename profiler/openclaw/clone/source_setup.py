"""The set-up from which a copy is made: the user's own, or a variant of it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ...core.errors import BadInput
from ...core.json_access import Json, get_dict, get_dicts, get_nested, get_string, get_strings
from ...llm.usage import Prices
from ..config import agent_settings, config_file, edits, model_resolution
from ..config.config_file import Config
from ..config.pricing import PriceBook
from ..config.setting import Setting
from ..gateway.provision import Installation
from ..releases import Release


def resolve_agent(user_config: Config, wanted: str | None) -> str:
    """Return the id of the wanted or default agent. Reject a config that is missing or points to a remote gateway."""
    if not user_config.exists:
        raise BadInput("copy_no_config", path=user_config.locations.config)
    if get_string(user_config.data, "gateway", "mode") == "remote":
        raise BadInput("copy_remote", path=user_config.locations.config)
    known = list(agent_settings.get_declared_agents(user_config.data)) or ["main"]
    if wanted and wanted not in known:
        raise BadInput("unknown_agent", agent=wanted, known=", ".join(known))
    return wanted or model_resolution.get_default_agent(user_config)[0]


@dataclass(frozen=True)
class SourceSetup:
    user_config: Config
    agent: str
    installation: Installation
    # The keys that this release does not accept, in the order in which they have to be taken out.
    rejected_keys: tuple[edits.Key, ...] = ()
    # What becomes of the user's plugins, MCP servers and other programs in a copy.
    programs: Literal["confined", "unconfined", "off"] = "confined"
    # With this address, a copy gets none of the models' keys, and calls the mock there in their place.
    mock_url: str | None = None
    # Only a copy that is kept from the network may run the user's own hooks, which often send messages.
    runs_hooks: bool = False

    @property
    def release(self) -> Release:
        return Release(self.installation.version)

    def with_settings(self, settings: Iterable[Setting]) -> "SourceSetup":
        return replace(
            self, user_config=self.user_config.with_raw_data(edits.apply_settings(self.user_config.raw_data, settings))
        )

    @property
    def agent_key(self) -> edits.Key | None:
        """The key of the agent's own settings, or None if the agent is not declared."""
        if isinstance(get_nested(self.user_config.data, "agents", "entries", self.agent), dict):
            return ("agents", "entries", self.agent)
        listed = [row.get("id") for row in get_dicts(self.user_config.data, "agents", "list")]
        return ("agents", "list", str(listed.index(self.agent))) if self.agent in listed else None

    def find_setting_keys(self, *setting: str) -> list[edits.Key]:
        """Return the keys at which the config gives the agent this setting. The first one takes effect."""
        candidates = [(*layer, *setting) for layer in (self.agent_key, ("agents", "defaults")) if layer]
        return [key for key in candidates if edits.get_value(self.user_config.data, key) is not None]

    def choose_setting_key(self, *setting: str) -> edits.Key:
        """Return the key at which a new value for this setting has to be written."""
        return next(iter(self.find_setting_keys(*setting)), ("agents", "defaults", *setting))

    @property
    def models(self) -> list[str]:
        """The agent's model, followed by its subagents' model."""
        data = self.user_config.data
        named = [
            agent_settings.get_agent_setting(data, self.agent, *key) for key in (("model",), ("subagents", "model"))
        ]
        own = config_file.get_primary_model(named[0]) or config_file.get_primary_model(
            get_nested(data, "agents", "defaults", "model")
        )
        if not own:
            raise BadInput("copy_no_model", path=self.user_config.locations.config)
        return [config_file.resolve_alias(data, name) for name in (own, config_file.get_primary_model(named[1]) or own)]

    @property
    def workspace(self) -> Path:
        return self._find_workspace(self.agent)

    @property
    def workspaces(self) -> list[Path]:
        agents = dict.fromkeys([self.agent, *agent_settings.get_declared_agents(self.user_config.data)])
        return [self._find_workspace(agent) for agent in agents]

    def _find_workspace(self, agent: str) -> Path:
        """Return the agent's workspace. Releases differ in the default, so take the first default that exists."""
        user_config, locations = self.user_config, self.user_config.locations
        if own := get_string(agent_settings.get_agent_entry(user_config.data, agent), "workspace").strip():
            return locations.expand(own)
        shared = get_string(user_config.data, "agents", "defaults", "workspace").strip()
        per_agent = [*([locations.expand(shared) / agent] if shared else []), locations.state / f"workspace-{agent}"]
        named = shared or user_config.env.get("OPENCLAW_WORKSPACE_DIR", "").strip()
        older = locations.home / ".openclaw" / "-".join(filter(None, ("workspace", locations.profile)))
        defaults = [locations.expand(named)] if named else [locations.state / "workspace", older]
        is_explicit = get_string(user_config.data, "agents", "ownership") == "explicit"
        has_several = len(agent_settings.get_declared_agents(user_config.data)) > 1
        is_default = agent == model_resolution.get_default_agent(user_config)[0]
        candidates = per_agent if (is_explicit and has_several) or not is_default else defaults
        return next(filter(os.path.isdir, candidates), candidates[0])

    def allows_plugin(self, plugin: str) -> bool:
        settings = get_dict(self.user_config.data, "plugins")
        allowed = plugin in (get_strings(settings, "allow") or [plugin]) and plugin not in get_strings(settings, "deny")
        return allowed and False not in (settings.get("enabled"), get_nested(settings, "entries", plugin, "enabled"))

    def get_provider_settings(self, model: str) -> Json:
        return get_dict(self.user_config.data, "models", "providers", model.partition("/")[0])

    def look_up_prices(self, model: str) -> Prices | None:
        return PriceBook(
            self.user_config.data, self.installation.script.parent, self.user_config.locations.state
        ).look_up(model)

    def find_runtime(self, model: str) -> str:
        """Return the runtime that the config names for a model, or "" if it leaves the choice to OpenClaw."""
        data, entry, provider = self.user_config.data, self.get_provider_settings(model), model.partition("/")[0]
        agents = (agent_settings.get_agent_entry(data, self.agent), get_dict(data, "agents", "defaults"))
        holders = [get_dict(agent, "models", model) for agent in agents]
        holders += [
            config_file.find_listed_model(entry, model),
            *(get_dict(agent, "models", f"{provider}/*") for agent in agents),
            entry,
            *agents,
        ]
        return next(filter(None, (get_string(holder, "agentRuntime", "id") for holder in holders)), "")
