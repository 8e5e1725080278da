"""Check a dataset without a model: its images open, and each of its labels earns full marks."""

import json
from collections.abc import Iterator

from ...core.errors import BadInput, ClawprofError
from ..run_format import Answer, Attempt, Size
from . import images, scoring, screen_prompts
from .coordinates import CoordinateConvention
from .dataset import Dataset
from .screen_items import Item


def build_perfect_reply(item: Item, number: int, frame: Size, option: int = 0) -> str:
    """Write the labelled answer to the item's screen of that number, in the form that the prompt asks for."""
    size = item.screens[number].size or frame
    if item.kind == "information":
        return item.answers[option % len(item.answers)]
    if item.kind == "grounding":
        point = (
            [-1, -1] if item.absent else screen_prompts.to_position(item.boxes[option % len(item.boxes)], size, frame)
        )
        return f"<point>{json.dumps(point)}</point>"
    rights = item.steps[number].actions
    written = screen_prompts.format_action(rights[option % len(rights)], size, frame)
    return f"<action>{json.dumps(written if written[1:] else written[0], ensure_ascii=False)}</action>"


def _score(item: Item, replies: list[str]) -> float | None:
    attempt = Attempt(task_id=item.id, sample=1, status="ok", answers=[Answer(reply=reply) for reply in replies])
    return scoring.grade(item, attempt, CoordinateConvention("0-1000")).score


def find_failures(item: Item, found: Dataset, opened: set[str]) -> Iterator[ClawprofError]:
    """`opened` gathers the images that have opened, since items share them."""
    try:
        if reason := found.tasks[item.id].skip_reason:
            raise reason
        for name in (screen.image for screen in item.screens if screen.image not in opened):
            images.check(images.locate(found.root, name))
            opened.add(name)
    except ClawprofError as problem:
        yield problem
        return
    boxes = [(item, box) for box in item.boxes]
    placed = [*boxes, *((step, box) for step in item.steps for right in step.actions for box in right.boxes + right.to)]
    if any(
        not scoring.is_inside(screen_prompts.find_centre(box), (0, 0, *(screen.size or (0, 0))))
        for screen, box in placed
    ):
        yield BadInput("proof_off_screen")
    options = max(len(item.answers), len(item.boxes), 1, *(len(step.actions) for step in item.steps))
    replies = (
        [build_perfect_reply(item, n, (1000, 1000), option) for n in range(len(item.screens))]
        for option in range(options)
    )
    if wrong := next((each for each in replies if _score(item, each) != 1), None):
        yield BadInput("proof_label_loses", reply=" ".join(wrong))
    if item.kind == "information" and not all(map(scoring.normalise, item.answers)):
        yield BadInput("proof_blank_answer")
