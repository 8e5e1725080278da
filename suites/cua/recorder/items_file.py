"""Writes an application's items into a dataset's folder."""

import json
import re
from pathlib import Path
from typing import Any

DEFAULT_SET = Path(__file__).parents[1] / "data"
HARD_SET = DEFAULT_SET / "hard"

_LEVELS = ((4, "easy"), (8, "medium"))  # Each level has a step limit. Any longer trajectory is hard.


def rate_difficulty(steps: int) -> str:
    return next((name for most, name in _LEVELS if steps <= most), "hard")


def write(path: Path, items: list[dict[str, Any]]) -> None:
    """Write the items as JSON, one item per line, and delete the application's images that none of them uses."""
    lines = ",\n".join(json.dumps(item, ensure_ascii=False) for item in items)
    path.write_text(f'{{"schema_version": 1, "items": [\n{lines}\n]}}\n', encoding="utf-8")
    used = set(re.findall(r'images/([^"]+)', lines))
    for image in path.parent.glob(f"images/{path.stem}-*"):
        if image.name not in used:
            image.unlink()
