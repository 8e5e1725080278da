"""Records the scripts of the applications named, or of all. `calc:NAME` is one script of one application."""

import argparse
import importlib
import json
import pkgutil
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import desktop, items_file, sheets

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


def record(module: str, only: list[str], dataset: Path, review: Path) -> bool:
    """Record an application's scripts and tell whether all succeeded. A script that fails keeps its old items."""
    scripts = list(importlib.import_module(f"recorder.apps.{module}").APP.scripts)
    path, succeeded = dataset / f"{module.rpartition('.')[2]}.json", True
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
    items_file.write(path, sorted(items, key=lambda item: scripts.index(item["script"])))
    sheets.draw(path, dataset, review)
    return succeeded


def main() -> int:
    parser = argparse.ArgumentParser("recorder", description=__doc__)
    parser.add_argument("scripts", nargs="*", metavar="APP[:SCRIPT,...]")
    parser.add_argument("--hard", action="store_true", help="Record the applications of the hard set.")
    parser.add_argument("--dataset", type=Path, help="Default: the set's own folder.")
    parser.add_argument("--review", type=Path, required=True, help="A folder for the drawn boxes, and for failures.")
    arguments = parser.parse_args()
    dataset = arguments.dataset or (items_file.HARD_SET if arguments.hard else items_file.DEFAULT_SET)
    for folder in (dataset, arguments.review):
        folder.mkdir(parents=True, exist_ok=True)
    package = "hard." if arguments.hard else ""
    modules = pkgutil.iter_modules(importlib.import_module(f"recorder.apps.{package}".rstrip(".")).__path__)
    named = (name.partition(":") for name in arguments.scripts or [each.name for each in modules if not each.ispkg])
    done = [
        record(package + module, only.split(",") if only else [], dataset, arguments.review)
        for module, _, only in named
        if not module.startswith("_")
    ]
    return 0 if all(done) else 1


if __name__ == "__main__":
    sys.exit(main())
