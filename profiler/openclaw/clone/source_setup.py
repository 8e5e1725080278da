"""A set-up that a copy can be made of: the user's own, or one that differs from it."""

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


def agent_of(user: Config, wanted: str | None) -> str:
    """Also refuses a config that is not a gateway's own."""
    if not user.exists:
        raise BadInput("copy_no_config", path=user.where.config)
    if get_string(user.data, "gateway", "mode") == "remote":
        raise BadInput("copy_remote", path=user.where.config)
    known = list(agent_settings.declared(user.data)) or ["main"]
    if wanted and wanted not in known:
        raise BadInput("unknown_agent", agent=wanted, known=", ".join(known))
    return wanted or model_resolution.default_agent(user)[0]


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
        """Where the agent's own settings are, if it is declared."""
        if isinstance(dig(self.user.data, "agents", "entries", self.agent), dict):
            return ("agents", "entries", self.agent)
        listed = [row.get("id") for row in get_dicts(self.user.data, "agents", "list")]
        return ("agents", "list", str(listed.index(self.agent))) if self.agent in listed else None

    def keys_of(self, *setting: str) -> list[edits.Key]:
        """Where the config gives the agent this setting. The first one holds."""
        places = [(*layer, *setting) for layer in (self.own_key, ("agents", "defaults")) if layer]
        return [key for key in places if edits.at(self.user.data, key) is not None]

    def key_for(self, *setting: str) -> edits.Key:
        """Where a new value for it has to go."""
        return next(iter(self.keys_of(*setting)), ("agents", "defaults", *setting))

    @property
    def models(self) -> list[str]:
        """The agent's, and its subagents'."""
        data = self.user.data
        named = [agent_settings.agent_setting(data, self.agent, *key) for key in (("model",), ("subagents", "model"))]
        own = config_file.primary(named[0]) or config_file.primary(dig(data, "agents", "defaults", "model"))
        if not own:
            raise BadInput("copy_no_model", path=self.user.where.config)
        return [config_file.resolve_alias(data, name) for name in (own, config_file.primary(named[1]) or own)]

    @property
    def workspace(self) -> Path:
        return self._workspace_of(self.agent)

    @property
    def workspaces(self) -> list[Path]:
        return [
            self._workspace_of(agent) for agent in dict.fromkeys([self.agent, *agent_settings.declared(self.user.data)])
        ]

    def _workspace_of(self, agent: str) -> Path:
        """Releases differ in the default, so it is the first of theirs that exists."""
        user, where = self.user, self.user.where
        if own := get_string(agent_settings.agent_entry(user.data, agent), "workspace").strip():
            return where.expand(own)
        shared = get_string(user.data, "agents", "defaults", "workspace").strip()
        apart = [*([where.expand(shared) / agent] if shared else []), where.state / f"workspace-{agent}"]
        named = shared or user.env.get("OPENCLAW_WORKSPACE_DIR", "").strip()
        older = where.home / ".openclaw" / "-".join(filter(None, ("workspace", where.profile)))
        usual = [where.expand(named)] if named else [where.state / "workspace", older]
        fleet = (
            get_string(user.data, "agents", "ownership") == "explicit" and len(agent_settings.declared(user.data)) > 1
        )
        places = apart if fleet or agent != model_resolution.default_agent(user)[0] else usual
        return next(filter(os.path.isdir, places), places[0])

    def provider(self, model: str) -> Json:
        return get_dict(self.user.data, "models", "providers", model.partition("/")[0])
