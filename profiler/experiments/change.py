"""Describe and apply the change that turns the user's set-up into side B of `ab`."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.errors import BadInput
from ..core.json_access import Json, get_dict, get_nested, get_string
from ..openclaw.clone import installed_plugins
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.config import config_file, edits, model_resolution, plugins
from ..openclaw.config.setting import Setting
from ..openclaw.config.suggested_settings import SUGGESTED_SETTINGS


@dataclass(frozen=True)
class SetupChange:
    openclaw: str | None = None
    model: str | None = None
    thinking: str | None = None
    typed: Sequence[str] = ()  # Each is KEY=VALUE.
    without_skills: Sequence[str] = ()
    patch: Json = field(default_factory=dict)  # A merge patch, as `tune` writes it.

    @property
    def settings(self) -> list[Setting]:
        return [*edits.list_patch_settings(self.patch), *map(edits.parse_setting, self.typed)]

    @property
    def is_about_model(self) -> bool:
        """Whether it changes which model answers, where, or with which parameters. A mock can show none of that."""
        return bool(self.model or self.thinking) or any(map(edits.is_model_setting, self.settings))

    def describe(self) -> Json:
        """Describe the change in a form that is safe to store in a result."""
        return {
            "openclaw": self.openclaw,
            "model": self.model,
            "thinking": self.thinking,
            "set": {
                edits.format_key(setting.path): edits.mask_sensitive(setting.value, setting.path)
                for setting in self.settings
            },
            "without_skills": list(self.without_skills),
        }

    def apply(self, source: SourceSetup) -> SourceSetup:
        """Apply all of the change except the skills, whose config keys only a gateway knows."""
        listed = get_dict(source.user_config.data, "plugins", "entries")
        source = source.with_settings(self.settings)
        _reject_unknown_plugins(source, get_dict(source.user_config.data, "plugins", "entries").keys() - listed.keys())
        if self.model:
            source = _with_model(source, config_file.resolve_alias(source.user_config.data, self.model))
        return source.with_settings(build_thinking_settings(source, self.thinking)) if self.thinking else source

    def build_skill_settings(self, skills: list[Json]) -> list[Setting]:
        known = {get_string(skill, "name"): skill for skill in skills}
        for name in self.without_skills:
            if name not in known:
                near = difflib.get_close_matches(name, known, n=5, cutoff=0)
                raise BadInput("unknown_skill", name=name, near=", ".join(near) or "–")
        return [build_skill_off_setting(known[name]) for name in self.without_skills]


def _reject_unknown_plugins(source: SourceSetup, names: set[str]) -> None:
    """OpenClaw takes settings for a plugin that it does not have, so a typo would seem to make no difference."""
    known = [
        *plugins.list_bundled_ids(source.installation),
        *(one.id for one in installed_plugins.find_plugins(source)),
    ]
    for name in sorted(names - {*known, *plugins.find_channel_ids(source.installation)}):
        raise BadInput("unknown_plugin", name=name, near=", ".join(difflib.get_close_matches(name, known, cutoff=0)))


def build_skill_off_setting(skill: Json) -> Setting:
    return SUGGESTED_SETTINGS["skill_off"].to_setting(get_string(skill, "skillKey") or get_string(skill, "name"))


def build_thinking_settings(source: SourceSetup, level: str) -> list[Setting]:
    """Return settings for the thinking level, at the agent's default and every key that could override it."""
    keys = [source.choose_setting_key("thinkingDefault"), *source.find_setting_keys("subagents", "thinking")[:1]]
    for model in dict.fromkeys(source.models):
        keys += source.find_setting_keys("models", model, "params", "thinking")
    return [Setting(key, level) for key in keys]


def _with_model(source: SourceSetup, model: str) -> SourceSetup:
    provider = model.partition("/")[0]
    if "/" not in model:
        raise BadInput("copy_bare_model", model=model)
    if provider in model_resolution.LOGIN_ONLY_PROVIDERS:
        raise BadInput("copy_login", provider=provider)
    if not source.get_provider_settings(model) and installed_plugins.find_key_variables(source, provider) is None:
        raise BadInput("copy_no_provider", provider=provider, path=source.user_config.locations.config)
    settings = [Setting(source.choose_setting_key("model"), {"primary": model})]
    settings += [Setting(key, None) for key in source.find_setting_keys("subagents", "model")]
    listed = get_nested(source.user_config.data, "agents", "defaults", "models")
    if listed and not get_nested(listed, model):
        settings.append(Setting(("agents", "defaults", "models", model), {}))
    return source.with_settings(settings)
