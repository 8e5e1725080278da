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
_TIMEOUT_S = 900


def _run_route(module: str, script: str, route: int, dataset: Path, review: Path) -> Json:
    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        command = desktop.build_command(out, [module, script, str(route)])
        process = subprocess.run(command, capture_output=True, text=True, timeout=_TIMEOUT_S, check=False)
        for snapshot in out.glob("look-*"):
            shutil.copy(snapshot, review / f"{module}-{script}-{snapshot.name.removeprefix('look-')}")
        if process.returncode:
            traceback = process.stderr[max(process.stderr.find("Traceback"), 0) :]
            raise RuntimeError(
                f"{module}:{script} failed on route {route + 1}. Its last screen is in {review}\n{traceback}"
            )
        shutil.copytree(out / "images", dataset / "images", dirs_exist_ok=True)
        return dict(json.loads((out / "recording.json").read_text()))


def _record_script(module: str, script: str, dataset: Path, review: Path) -> list[Json]:
    first = _run_route(module, script, 0, dataset, review)
    for route in range(1, first["routes"]):
        _run_route(module, script, route, dataset, review)
    print(f"{module}:{script}: items {len(first['items'])}, routes proved {first['routes']}", flush=True)
    return [item | {"script": script} for item in first["items"]]


def _write_items(path: Path, items: list[Json]) -> None:
    """Write the items as JSON, one item per line."""
    lines = ",\n".join(json.dumps(item, ensure_ascii=False) for item in items)
    path.write_text(f'{{"schema_version": 1, "items": [\n{lines}\n]}}\n')


def record(module: str, only: list[str], dataset: Path, review: Path) -> bool:
    """Record an application's scripts and tell whether all succeeded. A script that fails keeps its old items."""
    scripts = list(importlib.import_module(f"recorder.apps.{module}").APP.scripts)
    path, succeeded = dataset / f"{module}.json", True
    items = (
        [item for item in json.loads(path.read_text())["items"] if item["script"] in scripts] if path.exists() else []
    )
    for script in only or scripts:
        try:
            items = [item for item in items if item["script"] != script] + _record_script(
                module, script, dataset, review
            )
        except (RuntimeError, subprocess.TimeoutExpired) as failure:
            print(failure, file=sys.stderr)
            succeeded = False
    _write_items(path, sorted(items, key=lambda item: scripts.index(item["script"])))
    used = set(re.findall(r'images/([^"]+)', path.read_text()))
    for image in dataset.glob(f"images/{module}-*"):
        if image.name not in used:
            image.unlink()
    sheets.draw(path, dataset, review)
    return succeeded


def main() -> int:
    parser = argparse.ArgumentParser("recorder", description=__doc__)
    parser.add_argument("scripts", nargs="*", metavar="APP[:SCRIPT,...]")
    parser.add_argument("--dataset", type=Path, default=Path(__file__).parents[1] / "data")
    parser.add_argument("--review", type=Path, required=True, help="A folder for the drawn boxes, and for failures.")
    arguments = parser.parse_args()
    for folder in (arguments.dataset, arguments.review):
        folder.mkdir(parents=True, exist_ok=True)
    named = (name.partition(":") for name in arguments.scripts or [m.name for m in pkgutil.iter_modules(apps.__path__)])
    done = [
        record(module, only.split(",") if only else [], arguments.dataset, arguments.review)
        for module, _, only in named
        if not module.startswith("_")
    ]
    return 0 if all(done) else 1


if __name__ == "__main__":
    sys.exit(main())
