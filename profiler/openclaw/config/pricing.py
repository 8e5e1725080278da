"""Look up a model's prices: from recorded costs, the config, OpenClaw's catalogue, or the list price."""

import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from ...core import reading
from ...core.json_access import Json, get_dict, get_dicts, get_string
from ...llm.prices import look_up_list_prices
from ...llm.usage import Prices
from ..events.messages import Message
from . import config_file

_MANIFEST = "openclaw.plugin.json"


def _is_bundled(skill: Json) -> bool:
    return skill.get("source") == "openclaw-bundled"


def find_package_root(skills: Json, user_config: config_file.Config) -> Path | None:
    """Return the folder of the gateway's release, from the answer to `skills.status`, if it is on this machine."""
    bundled = (get_string(skill, "filePath") for skill in get_dicts(skills, "skills") if _is_bundled(skill))
    roots = [user_config.locations.expand(path).parent.parent.parent for path in bundled]
    return next((root for root in roots[:1] if (root / "dist" / "extensions").is_dir()), find_root_on_path())


def find_root_on_path() -> Path | None:
    found = shutil.which("openclaw")
    return Path(found).resolve().parent if found else None


class PriceBook:
    """Looks up prices in one source after another. It skips a zero, which onboarding writes for an unknown price."""

    def __init__(self, settings: Json, root: Path | None, state: Path | None = None) -> None:
        self._settings, self._root, self._state = settings, root, state
        self._recorded: dict[str, Prices] = {}

    def add_recorded_prices(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if message.model and not message.answered_by and message.prices.keys() >= {"input", "output"}:
                self._recorded[message.model] = self._recorded.get(message.model, {}) | message.prices

    def look_up(self, ref: str) -> Prices | None:
        provider, _, name = ref.replace("claude-cli/", "anthropic/", 1).partition("/")
        stated = (
            config_file.get_prices(config_file.find_model_entry(self._settings, ref))
            or config_file.get_prices(self._catalogue.get(f"{provider}/{name}", {}))
            or (look_up_list_prices(provider, name) if name else None)
        )
        return (stated or {}) | self._recorded.get(ref, {}) or None

    @cached_property
    def _catalogue(self) -> dict[str, Json]:
        """The models that the plugins' manifests list, by `provider/model`."""
        manifests = [*self._root.glob(f"dist/extensions/*/{_MANIFEST}")] if self._root else []
        manifests += self._state.glob(f"npm/projects/*/node_modules/@openclaw/*/{_MANIFEST}") if self._state else []
        return {
            f"{provider}/{get_string(model, 'id')}": model
            for path in manifests
            for provider, entry in get_dict(reading.read_object_or_empty(path), "modelCatalog", "providers").items()
            for model in get_dicts(entry, "models")
        }
