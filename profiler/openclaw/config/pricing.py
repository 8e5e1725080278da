"""What a model costs: as OpenClaw recorded it, as the config or OpenClaw's catalogue states it, or by list price."""

import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from ...core import reading
from ...core.json_access import Json, get_dict, get_dicts, get_string
from ...llm.prices import list_prices
from ...llm.usage import Prices
from ..events.messages import Message
from . import config_file

_MANIFEST = "openclaw.plugin.json"


def _is_bundled(skill: Json) -> bool:
    return skill.get("source") == "openclaw-bundled"


def package_root(skills: Json, user: config_file.Config) -> Path | None:
    """Where the gateway's release is installed, from the answer to `skills.status`, if that is on this machine."""
    bundled = (get_string(skill, "filePath") for skill in get_dicts(skills, "skills") if _is_bundled(skill))
    roots = [user.where.expand(path).parent.parent.parent for path in bundled]
    return next((root for root in roots[:1] if (root / "dist" / "extensions").is_dir()), root_on_path())


def root_on_path() -> Path | None:
    found = shutil.which("openclaw")
    return Path(found).resolve().parent if found else None


class PriceBook:
    """A price of zero is what onboarding writes when it knows none, so the next source is asked."""

    def __init__(self, settings: Json, root: Path | None, state: Path | None = None) -> None:
        self._settings, self._root, self._state = settings, root, state
        self._recorded: dict[str, Prices] = {}

    def learn(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if message.model and not message.answered_by and message.prices.keys() >= {"input", "output"}:
                self._recorded[message.model] = self._recorded.get(message.model, {}) | message.prices

    def of(self, ref: str) -> Prices | None:
        provider, _, name = ref.replace("claude-cli/", "anthropic/", 1).partition("/")
        stated = (
            config_file.prices(config_file.model_entry(self._settings, ref))
            or config_file.prices(self._catalogue.get(f"{provider}/{name}", {}))
            or (list_prices(provider, name) if name else None)
        )
        return (stated or {}) | self._recorded.get(ref, {}) or None

    @cached_property
    def _catalogue(self) -> dict[str, Json]:
        """Each plugin's manifest lists its provider's models."""
        manifests = [*self._root.glob(f"dist/extensions/*/{_MANIFEST}")] if self._root else []
        manifests += self._state.glob(f"npm/projects/*/node_modules/@openclaw/*/{_MANIFEST}") if self._state else []
        return {
            f"{provider}/{get_string(model, 'id')}": model
            for path in manifests
            for provider, entry in get_dict(reading.object_or_empty(path), "modelCatalog", "providers").items()
            for model in get_dicts(entry, "models")
        }
