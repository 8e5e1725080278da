"""Small datasets, and ways to grade a reply."""

import functools
import io
import json

import pytest
from PIL import Image

from profiler.suites.cua import coordinates, scoring
from profiler.suites.cua.screen_items import Item
from profiler.suites.run_format import Answer, Attempt
from tests.support.samples import ROOT

FULL_HD = [1920, 1080]


def public(name):
    path = ROOT.parent / "shared" / "data" / "cua" / name
    if not path.exists():
        pytest.skip(f"the public sample {name} is not beside the checkout")
    return path


def grounding(name="g", box=(940, 250, 980, 290), **more):
    about = {"id": name, "kind": "grounding", "instruction": f"Find {name}", "image": "a.png", "size": FULL_HD}
    return about | {"boxes": [list(box)]} | more


def question(name="q", answers=("42",), **more):
    return grounding(name) | {"kind": "information", "answers": list(answers)} | more


def trajectory(name, *steps, **more):
    screens = [{"image": "a.png", "size": FULL_HD, "actions": s if isinstance(s, list) else [s]} for s in steps]
    return {"id": name, "kind": "agent", "instruction": f"Do {name}", "steps": screens} | more


def right(kind, **details):
    return {"action_type": kind, **details}


def act(kind, position=None, info=None):
    content = {"action_type": kind, "action_position": position, "action_info": info}
    return f"<action>{json.dumps({k: v for k, v in content.items() if v is not None}, ensure_ascii=False)}</action>"


CLICK = right("click", boxes=[[940, 250, 980, 290]])


def graded(item, *replies, space="0-1000", model="", max_pixels=None, sent=None):
    attempt = Attempt(task_id="t", sample=1, status="ok", answers=[Answer(reply=r, sent=sent) for r in replies])
    item = item if isinstance(item, Item) else Item.model_validate(item)
    return scoring.grade(item, attempt, coordinates.resolve_convention(space, model, max_pixels, None))


@functools.cache
def _screen():
    """In grey, which takes a third as long to read."""
    Image.new("L", FULL_HD, "#cde").save(stored := io.BytesIO(), "PNG", compress_level=1)
    return stored.getvalue()


def dataset(folder, *items):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "a.png").write_bytes(_screen())
    (folder / "items.json").write_text(json.dumps({"schema_version": 1, "items": items}))
    return folder


def replies_file(path, rows):
    listed = [{"id": k, "raw_response": v} for k, v in rows.items()] if isinstance(rows, dict) else rows
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in listed))
    return path


def rows_of(folder):
    return {row["task_id"]: row for row in map(json.loads, (folder / "tasks.jsonl").read_bytes().splitlines())}
