"""Calibrate the hard computer-use set on a model that has no API here, and must not see the labels.

python -m benchmarks.cua_calibration export FOLDER
python -m benchmarks.cua_calibration grade REPLIES [OPTIONS OF `clawprof suite grade`]

`export` writes each request as NAME-STEP.txt and NAME-STEP.png. The prompts ask for coordinates from 0 to 1000.
REPLIES has a JSON object on each line, such as {"request": "3f9a1c20be-01", "reply": "<point>[410,95]</point>"}.
"""

import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from profiler.core import paths
from profiler.suites.cua import dataset, images
from profiler.suites.cua.options import CuaOptions
from profiler.suites.cua.screen_items import Item
from tests.support.rig import CLAWPROF

_THOUSANDTHS = (1000, 1000)


def load_hard_set() -> dataset.Dataset:
    return dataset.load(CuaOptions(suite="cua", variant="hard"))


def name_requests(item: Item) -> list[str]:
    """The names hide the item's id and place. They change with what is asked, so an old reply fits no new request."""
    asked = json.dumps([item.instruction, *(screen.image for screen in item.screens)])
    stem = hashlib.sha256(asked.encode()).hexdigest()[:10]
    return [f"{stem}-{step:02}" for step in range(1, len(item.screens) + 1)]


def export_item(item: Item, known: dataset.Dataset, folder: Path) -> None:
    for step, (name, screen) in enumerate(zip(name_requests(item), item.screens, strict=True), 1):
        path = images.locate(known.root, screen.image)
        picture = images.load_picture(path, images.read_size(path))
        (folder / f"{name}.{picture.media_type.removeprefix('image/')}").write_bytes(picture.data)
        (folder / f"{name}.txt").write_text(known.prompts.text(item, [_THOUSANDTHS] * step), encoding="utf-8")


def export(folder: Path) -> None:
    if folder.resolve().is_relative_to(paths.ROOT) or any(folder.glob("*")):
        sys.exit(f"{folder} must be empty, and outside the repository, which holds the labels.")
    folder.mkdir(parents=True, exist_ok=True)
    known = load_hard_set()
    for item in sorted(known.items.values(), key=name_requests):  # The files' times then give no order away.
        export_item(item, known, folder)
    print(f"Wrote {len(list(folder.glob('*.txt')))} requests of {len(known.items)} tasks to {folder}")


def grade(replies: Path, options: list[str]) -> int:
    items = load_hard_set().items.values()
    places = {name: {"id": item.id, "step": step} for item in items for step, name in enumerate(name_requests(item), 1)}
    given = [json.loads(line) for line in replies.read_text(encoding="utf-8").splitlines() if line.strip()]
    if unknown := [row["request"] for row in given if row["request"] not in places]:
        sys.exit(f"These are not requests of the hard set as it is now: {', '.join(unknown[:10])}")
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, f"{replies.stem}.jsonl")
        rows.write_text("".join(json.dumps(places[r["request"]] | {"raw_response": r["reply"]}) + "\n" for r in given))
        command = ["suite", "grade", "cua", "--variant", "hard", "--space", "0-1000", "--replies", str(rows), *options]
        return subprocess.run([*CLAWPROF, *command], check=False).returncode


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["export", destination]:
            export(Path(destination))
        case ["grade", source, *others]:
            sys.exit(grade(Path(source), others))
        case _:
            sys.exit(__doc__)
