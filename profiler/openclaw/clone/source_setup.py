"""The set-up from which a copy is made: the user's own, or a variant of it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ...core.errors import BadInput
from ...core.json_access import Json, dig, get_dict, get_dicts, get_string
from ..config import agent_settings, config_file, edits, model_resolution
from ..config.config_file import Config
from ..config.setting import Setting
from ..gateway.provision import Installation
from ..releases import Release


def agent_of(user_config: Config, wanted: str | None) -> str:
    """Return the id of the wanted or default agent. Reject a config that is missing or points to a remote gateway."""
    if not user_config.exists:
        raise BadInput("copy_no_config", path=user_config.where.config)
    if get_string(user_config.data, "gateway", "mode") == "remote":
        raise BadInput("copy_remote", path=user_config.where.config)
    known = list(agent_settings.declared(user_config.data)) or ["main"]
    if wanted and wanted not in known:
        raise BadInput("unknown_agent", agent=wanted, known=", ".join(known))
    return wanted or model_resolution.default_agent(user_config)[0]


@dataclass(frozen=True)
class SourceSetup:
    user: Config
    agent: str
    installation: Installation
    # The keys that this release does not accept, in the order in which they have to be taken out.
    rejected: tuple[edits.Key, ...] = ()
    # What becomes of the user's plugins, MCP servers and other programs in a copy.
    programs: Literal["confined", "unconfined", "off"] = "confined"

    @property
    def release(self) -> Release:
        return Release(self.installation.version)

    def changed(self, settings: Iterable[Setting]) -> "SourceSetup":
        return replace(self, user=self.user.rewritten(edits.applied(self.user.written, settings)))

    @property
    def own_key(self) -> edits.Key | None:
        """The key of the agent's own settings, or None if the agent is not declared."""
        if isinstance(dig(self.user.data, "agents", "entries", self.agent), dict):
            return ("agents", "entries", self.agent)
        listed = [row.get("id") for row in get_dicts(self.user.data, "agents", "list")]
        return ("agents", "list", str(listed.index(self.agent))) if self.agent in listed else None

    def keys_of(self, *setting: str) -> list[edits.Key]:
        """Return the keys at which the config gives the agent this setting. The first one takes effect."""
        candidates = [(*layer, *setting) for layer in (self.own_key, ("agents", "defaults")) if layer]
        return [key for key in candidates if edits.at(self.user.data, key) is not None]

    def key_for(self, *setting: str) -> edits.Key:
        """Return the key at which a new value for this setting has to be written."""
        return next(iter(self.keys_of(*setting)), ("agents", "defaults", *setting))

    @property
    def models(self) -> list[str]:
        """The agent's model, followed by its subagents' model."""
        data = self.user.data
        named = [agent_settings.agent_setting(data, self.agent, *key) for key in (("model",), ("subagents", "model"))]
        own = config_file.primary(named[0]) or config_file.primary(dig(data, "agents", "defaults", "model"))
        if not own:
            raise BadInput("copy_no_model", path=self.user.where.config)
        return [config_file.resolve_alias(data, name) for name in (own, config_file.primary(named[1]) or own)]

    @property
    def workspace(self) -> Path:
        return self._find_workspace(self.agent)

    @property
    def workspaces(self) -> list[Path]:
        agents = dict.fromkeys([self.agent, *agent_settings.declared(self.user.data)])
        return [self._find_workspace(agent) for agent in agents]

    def _find_workspace(self, agent: str) -> Path:
        """Return the agent's workspace. Releases differ in the default, so take the first default that exists."""
        user_config, locations = self.user, self.user.where
        if own := get_string(agent_settings.agent_entry(user_config.data, agent), "workspace").strip():
            return locations.expand(own)
        shared = get_string(user_config.data, "agents", "defaults", "workspace").strip()
        per_agent = [*([locations.expand(shared) / agent] if shared else []), locations.state / f"workspace-{agent}"]
        named = shared or user_config.env.get("OPENCLAW_WORKSPACE_DIR", "").strip()
        older = locations.home / ".openclaw" / "-".join(filter(None, ("workspace", locations.profile)))
        defaults = [locations.expand(named)] if named else [locations.state / "workspace", older]
        is_explicit = get_string(user_config.data, "agents", "ownership") == "explicit"
        has_several = len(agent_settings.declared(user_config.data)) > 1
        is_default = agent == model_resolution.default_agent(user_config)[0]
        candidates = per_agent if (is_explicit and has_several) or not is_default else defaults
        return next(filter(os.path.isdir, candidates), candidates[0])

    def provider(self, model: str) -> Json:
        return get_dict(self.user.data, "models", "providers", model.partition("/")[0])
