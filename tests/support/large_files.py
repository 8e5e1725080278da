"""Each kind of file that clawprof reads, at its size limit or far past it."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from profiler.core import paths, reading
from profiler.suites import run_folder
from profiler.suites.cua import dataset, images

EXAMPLE = paths.ROOT / "tests" / "fixtures" / "three-rounds-simulated.json"
_ITEM = {"kind": "grounding", "image": "a.png", "boxes": [[1, 1, 9, 9]]}
_ROW = {"task_id": "t", "sample": 1, "status": "ok", "score": 1, "detail": "x" * 600}
_RUN = {"clawprof": "1", "suite": "zh", "started": "", "setup": {"model": "p/m"}, "origin": {}, "samples": 1}
_TASK = "---\nname: t\ngrading_type: llm_judge\n---\n## Prompt\n"


def _filled(size: int, opening: str, part: Callable[[int], str], closing: str = "") -> str:
    """With as many parts as fit. They have one length."""
    return opening + "".join(map(part, range((size - len(opening + closing)) // len(part(0))))) + closing


def _crowded(opening: str) -> Callable[[], str]:
    """Empty objects take the most memory for their bytes."""
    return lambda: _filled(reading.MAX_BYTES, opening + '"own":[', lambda _: "{},", "{}]}")


def _items() -> str:
    def item(number: int) -> str:
        return json.dumps(_ITEM | {"id": f"i{number:06}", "instruction": "x" * 950}) + ","

    return _filled(dataset.MAX_BYTES, '{"items":[', item, "]}")


def _replies() -> str:
    def row(number: int) -> str:
        return json.dumps({"id": f"i{number:06}", "raw_response": "x" * 1010 + "[5,5]"}) + "\n"

    return _filled(dataset.MAX_BYTES, "", row)


@dataclass(frozen=True)
class Kind:
    file: str
    command: str
    at_limit: Callable[[], str] | None


KINDS = {
    "Metrics": Kind(
        "m.json",
        "score m.json",
        _crowded('{"gen_tok_s":5,"ttft_ms":5,"tool_avg_ms":5,"context_ratio":1,"recovery_rate":1,'),
    ),
    "OpenClaw's config": Kind(".openclaw/openclaw.json", "suite run cua", _crowded("{")),
    "Model config": Kind("models.json", "suite run cua --model-config models.json", _crowded('{"providers":{},')),
    "Run config": Kind(
        "run.yaml",
        "suite run --config run.yaml",
        lambda: _filled(reading.MAX_YAML_CHARS, "suite: cua\ntask:\n", lambda n: f"- t{n:06}\n"),
    ),
    "Prices": Kind(
        "prices.yaml",
        "board example.json --prices prices.yaml",
        lambda: _filled(reading.MAX_YAML_CHARS, "currency: USD\n", lambda n: f"p/m{n:06}: {{input: 1, output: 2}}\n"),
    ),
    "A task": Kind(
        "bench/tasks/task_t.md",
        "suite list pinchbench --bench-root bench",
        lambda: _filled(reading.MAX_BYTES, _TASK, lambda _: "Do it.\n"),
    ),
    "A dataset": Kind("set/items.json", "suite list cua --dataset set --task i000000", _items),
    "Replies": Kind("replies.jsonl", "suite grade cua --dataset set --replies replies.jsonl", _replies),
    "A screenshot": Kind("set/a.png", "suite check cua --dataset set", None),
    "A run's rows": Kind(
        "run/tasks.jsonl",
        "suite report run",
        lambda: _filled(run_folder.MAX_ROWS_BYTES, "", lambda _: json.dumps(_ROW) + "\n"),
    ),
}


def furnish(home: Path, kind: Kind, *, oversized: bool) -> None:
    """With sound files of the other kinds."""
    task = {"id": "t", "name": "t", "category": "coding", "grading": "automated", "digest": "d"}
    sound = {
        "example.json": EXAMPLE.read_text(encoding="utf-8"),
        "set/items.json": json.dumps({"items": [_ITEM | {"id": "i000000", "instruction": "x"}]}),
        "run/run.json": json.dumps(_RUN | {"tasks": [task]}),
    }
    for name, text in (sound | {kind.file: kind.at_limit() if kind.at_limit and not oversized else ""}).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, encoding="utf-8")
    width = 10 if kind.at_limit or oversized else images.MAX_PIXELS // 5000
    Image.new("RGBA", (width, 5000 if width > 10 else 10)).save(home / "set" / "a.png")
    if oversized:
        os.truncate(home / kind.file, 1 << 30)
