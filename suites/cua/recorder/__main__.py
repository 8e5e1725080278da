"""Records the scripts of the applications named, or of all. `calc:NAME` is one script of one application."""

import argparse
import importlib
import json
import pkgutil
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import apps, desktop, sheets

Json = dict[str, Any]
_LIMIT_S = 900


def _take(module: str, script: str, route: int, dataset: Path, review: Path) -> Json:
    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        words = desktop.command(out, [module, script, str(route)])
        ended = subprocess.run(words, capture_output=True, text=True, timeout=_LIMIT_S, check=False)
        for look in out.glob("look-*"):
            shutil.copy(look, review / f"{module}-{script}-{look.name.removeprefix('look-')}")
        if ended.returncode:
            said = ended.stderr[max(ended.stderr.find("Traceback"), 0) :]
            raise RuntimeError(f"{module}:{script} failed on route {route + 1}. Its last screen is in {review}\n{said}")
        shutil.copytree(out / "images", dataset / "images", dirs_exist_ok=True)
        return dict(json.loads((out / "take.json").read_text()))


def _recorded(module: str, script: str, dataset: Path, review: Path) -> list[Json]:
    first = _take(module, script, 0, dataset, review)
    for route in range(1, first["routes"]):
        _take(module, script, route, dataset, review)
    print(f"{module}:{script}: items {len(first['items'])}, routes proved {first['routes']}", flush=True)
    return [item | {"script": script} for item in first["items"]]


def _store(path: Path, items: list[Json]) -> None:
    """An item to a line."""
    lines = ",\n".join(json.dumps(item, ensure_ascii=False) for item in items)
    path.write_text(f'{{"schema_version": 1, "items": [\n{lines}\n]}}\n')


def record(module: str, only: list[str], dataset: Path, review: Path) -> bool:
    """A script that fails keeps the items that it had."""
    scripts = list(importlib.import_module(f"recorder.apps.{module}").APP.scripts)
    path, whole = dataset / f"{module}.json", True
    items = (
        [item for item in json.loads(path.read_text())["items"] if item["script"] in scripts] if path.exists() else []
    )
    for script in only or scripts:
        try:
            items = [item for item in items if item["script"] != script] + _recorded(module, script, dataset, review)
        except (RuntimeError, subprocess.TimeoutExpired) as failure:
            print(failure, file=sys.stderr)
            whole = False
    _store(path, sorted(items, key=lambda item: scripts.index(item["script"])))
    used = set(re.findall(r'images/([^"]+)', path.read_text()))
    for image in dataset.glob(f"images/{module}-*"):
        if image.name not in used:
            image.unlink()
    sheets.draw(path, dataset, review)
    return whole


def main() -> int:
    parser = argparse.ArgumentParser("recorder", description=__doc__)
    parser.add_argument("scripts", nargs="*", metavar="APP[:SCRIPT,...]")
    parser.add_argument("--dataset", type=Path, default=Path(__file__).parents[1] / "data")
    parser.add_argument("--review", type=Path, required=True, help="A folder for the drawn boxes, and for failures.")
    asked = parser.parse_args()
    for folder in (asked.dataset, asked.review):
        folder.mkdir(parents=True, exist_ok=True)
    named = (name.partition(":") for name in asked.scripts or [m.name for m in pkgutil.iter_modules(apps.__path__)])
    done = [
        record(module, only.split(",") if only else [], asked.dataset, asked.review)
        for module, _, only in named
        if not module.startswith("_")
    ]
    return int(not all(done))


if __name__ == "__main__":
    sys.exit(main())
