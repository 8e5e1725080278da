"""Describe and apply the change that turns the user's set-up into side B of `ab`."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.errors import BadInput
from ..core.json_access import Json, dig, get_string
from ..openclaw.clone import installed_plugins
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.config import config_file, edits, model_resolution
from ..openclaw.config.setting import Setting
from ..openclaw.config.suggested_settings import KNOBS


@dataclass(frozen=True)
class SetupChange:
    openclaw: str | None = None
    model: str | None = None
    thinking: str | None = None
    typed: Sequence[str] = ()  # Each is KEY=VALUE.
    without_skills: Sequence[str] = ()

    @property
    def settings(self) -> list[Setting]:
        return [edits.parse(typed) for typed in self.typed]

    def described(self) -> Json:
        """Describe the change in a form that is safe to store in a result."""
        return {
            "openclaw": self.openclaw,
            "model": self.model,
            "thinking": self.thinking,
            "set": {edits.spelled(setting.path): edits.shown(setting.value, setting.path) for setting in self.settings},
            "without_skills": list(self.without_skills),
        }

    def applied(self, source: SourceSetup) -> SourceSetup:
        """Apply all of the change except the skills, whose config keys only a gateway knows."""
        source = source.changed(self.settings)
        if self.model:
            source = _with_model(source, config_file.resolve_alias(source.user.data, self.model))
        return source.changed(thinking_at(source, self.thinking)) if self.thinking else source

    def skill_settings(self, skills: list[Json]) -> list[Setting]:
        known = {get_string(skill, "name"): skill for skill in skills}
        for name in self.without_skills:
            if name not in known:
                near = difflib.get_close_matches(name, known, n=5, cutoff=0)
                raise BadInput("unknown_skill", name=name, near=", ".join(near) or "–")
        return [skill_off(known[name]) for name in self.without_skills]


def skill_off(skill: Json) -> Setting:
    return KNOBS["skill_off"].setting(get_string(skill, "skillKey") or get_string(skill, "name"))


def thinking_at(source: SourceSetup, level: str) -> list[Setting]:
    """Return settings for the thinking level, at the agent's default and every key that could override it."""
    keys = [source.key_for("thinkingDefault"), *source.keys_of("subagents", "thinking")[:1]]
    for model in dict.fromkeys(source.models):
        keys += source.keys_of("models", model, "params", "thinking")
    return [Setting(key, level) for key in keys]


def _with_model(source: SourceSetup, model: str) -> SourceSetup:
    provider = model.partition("/")[0]
    if "/" not in model:
        raise BadInput("copy_bare_model", model=model)
    if provider in model_resolution.LOGIN_ONLY:
        raise BadInput("copy_login", provider=provider)
    if not source.provider(model) and installed_plugins.key_variables(source, provider) is None:
        raise BadInput("copy_no_provider", provider=provider, path=source.user.where.config)
    settings = [Setting(source.key_for("model"), {"primary": model})]
    settings += [Setting(key, None) for key in source.keys_of("subagents", "model")]
    listed = dig(source.user.data, "agents", "defaults", "models")
    if listed and not dig(listed, model):
        settings.append(Setting(("agents", "defaults", "models", model), {}))
    return source.changed(settings)
