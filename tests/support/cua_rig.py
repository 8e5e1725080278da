"""Simulated vision models for the computer-use suite. The tests use them too."""

import io
import json
import re
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from profiler.simulator.chat import Reply, Request
from profiler.suites.cua import dataset, dataset_validation
from profiler.suites.cua.options import CuaOptions
from profiler.suites.cua.screen_items import Item
from profiler.suites.run_format import Size

THOUSANDTHS = (1000, 1000)


def items_of(path: Path | None = None, variant: str = "all") -> dict[str, Item]:
    return dataset.load(CuaOptions(suite="cua", dataset=path, variant=variant)).items


@dataclass
class Oracle:
    """Gives the labelled answers. Like a model, it has only the request to tell the item and the step by."""

    items: dict[str, Item]
    frame: Callable[[Size], Size] = lambda _: THOUSANDTHS  # From the size of the image that it got.
    option: int = 0

    def asked(self, request: Request) -> tuple[Item, int]:
        prompt = request.get_texts("user")[-1]
        item = next(i for i in self.items.values() if re.search(f"(?m)(^|[ ：]){re.escape(i.instruction)}$", prompt))
        history = prompt.rpartition("\n")[2]
        return item, len(json.loads(history[history.index("[") :])) if item.kind == "agent" else 0

    def __call__(self, request: Request) -> Reply:
        frame = self.frame(Image.open(io.BytesIO(request.images[0])).size)
        return Reply(dataset_validation.build_perfect_reply(*self.asked(request), frame, self.option))


def centre(request: Request) -> Reply:
    click = '<action>{"action_type": "click", "action_position": [500, 500]}</action>'
    return Reply(click if request.match("<action>") else "<point>[500, 500]</point>")


def peak_mb(process: subprocess.Popen[Any]) -> float:
    """Waits for it. `ru_maxrss` would not do: a process inherits its parent's."""
    peak_kb = 0
    while process.poll() is None:
        with suppress(OSError):
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak_kb = int(found[1])
        time.sleep(0.02)
    return peak_kb / 1024


def many_screens(folder: Path, count: int, size: Size = (2560, 1440)) -> Path:
    """A dataset of as many different screenshots, each of 0.4 MB."""
    folder.mkdir(parents=True)
    screen, items = Image.new("RGB", size, "white"), []
    screen.paste(Image.effect_noise((500, 300), 60))
    stored = io.BytesIO()
    screen.save(stored, "PNG", compress_level=1)
    for number in range(count):
        (folder / f"{number}.png").write_bytes(stored.getvalue() + str(number).encode())
        place = {"image": f"{number}.png", "boxes": [[10, 10, 60, 60]]}
        items.append({"id": f"s{number}", "kind": "grounding", "instruction": f"Target {number}", **place})
    (folder / "items.json").write_text(json.dumps({"items": items}))
    return folder
