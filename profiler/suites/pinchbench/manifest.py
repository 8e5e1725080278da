"""Which tasks a checkout has, in which order and category."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...core import reading
from ...core.errors import BadInput
from ..run_format import TASK_ID


@dataclass(frozen=True)
class Manifest:
    categories: dict[str, str]  # Each task has one, in order. It is empty where the task's own file has to say.
    core: list[str] = field(default_factory=list)


def _check_ids(value: Any, path: Path, key: str) -> list[str]:
    value = [] if value in (None, "", "null", "~") else value
    if not isinstance(value, list) or not all(isinstance(name, str) and TASK_ID.match(name) for name in value):
        raise BadInput("manifest_list", path=path, key=key)
    return value


def load(root: Path) -> Manifest:
    path = root / "tasks" / "manifest.yaml"
    if not path.exists():
        names = sorted(file.stem for file in path.parent.glob("task_*.md") if TASK_ID.match(file.stem))
        if not names:
            raise BadInput("checkout_empty", path=root)
        return Manifest({name: "" for name in names if name != "task_XX_name"})
    content = reading.parse_yaml(reading.read_text(path), path, as_words=True)
    if not isinstance(content, dict) or not isinstance(content.get("categories", {}), dict):
        raise BadInput("manifest_shape", path=path)
    first, flat, core = (_check_ids(content.get(key), path, key) for key in ("run_first", "tasks", "core"))
    found = dict.fromkeys(first + ([] if "categories" in content else flat), "")
    for category, names in content.get("categories", {}).items():
        found |= dict.fromkeys(_check_ids(names, path, f"categories.{category}"), category)
    if not found:
        raise BadInput("manifest_shape", path=path)
    if unknown := [name for name in core if name not in found]:
        raise BadInput("manifest_core", path=path, task=unknown[0])
    return Manifest(found, core)
