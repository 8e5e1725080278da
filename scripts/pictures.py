"""The manual's pictures: the report of a recorded run with a large SOUL.md, and the card of a slow release."""

import json
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

from profiler.core import paths, writing
from profiler.core.json_access import Json
from profiler.render.png import render_card
from profiler.render.text import Translator
from profiler.speed.report import chat_summary
from profiler.speed.results import store
from profiler.speed.results.baselines import Baseline
from profiler.speed.results.schema import Result
from profiler.speed.scoring.scorecard import Scorecard

_PICTURES = {"en": "report.png", "zh": "report.zh.png"}


def _draw_card(now: Json, before: Json) -> None:
    last_run = Baseline(store.get_results_dir() / "last.json", Result.model_validate(before))
    build = partial(chat_summary.build_card, Scorecard(Result.model_validate(now), Path(), last_run))
    writing.write_atomically(paths.ROOT / "docs" / "card.png", render_card(build, Translator("en")))


def main() -> None:
    runs = json.loads((paths.ROOT / "tests" / "recordings" / "faults.json").read_bytes())
    _draw_card(runs["2026.5.22"], runs["baseline"])
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        for name, run in (("default", "baseline"), ("now", "large SOUL.md")):
            writing.write_atomically(Path(folder, f"{name}.json"), writing.format_json(runs[run]))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 1100, "height": 1200})
        for language, picture in _PICTURES.items():
            options = ["now.json", "--compare", "./default.json", "--out", "report.html", "--lang", language]
            subprocess.run([sys.executable, paths.ROOT / "score.py", *options], cwd=folder, check=True)
            page.goto(Path(folder, "report.html").as_uri())
            findings = page.locator(".findings").bounding_box()
            assert findings is not None
            height = findings["y"] + findings["height"] + 12
            page.screenshot(path=paths.ROOT / "docs" / picture, clip={"x": 0, "y": 0, "width": 1100, "height": height})


if __name__ == "__main__":
    main()
