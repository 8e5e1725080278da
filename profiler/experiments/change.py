"""How `ab`'s second set-up differs from the user's."""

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
        """As a result may hold it."""
        return {
            "openclaw": self.openclaw,
            "model": self.model,
            "thinking": self.thinking,
            "set": {edits.spelled(one.path): edits.shown(one.value, one.path) for one in self.settings},
            "without_skills": list(self.without_skills),
        }

    def applied(self, original: SourceSetup) -> SourceSetup:
        """All but the skills, whose keys only a gateway knows."""
        original = original.changed(self.settings)
        if self.model:
            original = _with_model(original, config_file.resolve_alias(original.user.data, self.model))
        return original.changed(thinking_at(original, self.thinking)) if self.thinking else original

    def skill_settings(self, skills: list[Json]) -> list[Setting]:
        known = {get_string(skill, "name"): skill for skill in skills}
        for name in self.without_skills:
            if name not in known:
                near = difflib.get_close_matches(name, known, n=5, cutoff=0)
                raise BadInput("unknown_skill", name=name, near=", ".join(near) or "–")
        return [skill_off(known[name]) for name in self.without_skills]


def skill_off(skill: Json) -> Setting:
    return KNOBS["skill_off"].setting(get_string(skill, "skillKey") or get_string(skill, "name"))


def thinking_at(original: SourceSetup, level: str) -> list[Setting]:
    """Wherever the config could overrule the agent's default."""
    keys = [original.key_for("thinkingDefault"), *original.keys_of("subagents", "thinking")[:1]]
    for model in dict.fromkeys(original.models):
        keys += original.keys_of("models", model, "params", "thinking")
    return [Setting(key, level) for key in keys]


def _with_model(original: SourceSetup, model: str) -> SourceSetup:
    provider = model.partition("/")[0]
    if "/" not in model:
        raise BadInput("copy_bare_model", model=model)
    if provider in model_resolution.LOGIN_ONLY:
        raise BadInput("copy_login", provider=provider)
    if not original.provider(model) and installed_plugins.key_variables(original, provider) is None:
        raise BadInput("copy_no_provider", provider=provider, path=original.user.where.config)
    settings = [Setting(original.key_for("model"), {"primary": model})]
    settings += [Setting(key, None) for key in original.keys_of("subagents", "model")]
    listed = dig(original.user.data, "agents", "defaults", "models")
    if listed and not dig(listed, model):
        settings.append(Setting(("agents", "defaults", "models", model), {}))
    return original.changed(settings)
