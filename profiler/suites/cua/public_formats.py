"""The public datasets' annotations, as items of ours. A layout is known by its fields: copies of one set differ."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.json_access import Json, get_dict, get_dicts, get_nested, get_string, get_strings
from ..run_format import Action, Size
from . import scoring
from .replies import action_names

# AgentNetBench gives full marks within this share of the screen around the labelled point.
_NEAR = 0.01
_ROW_FIELDS = ("bbox", "box_coordinates", "mimo_bbox")
_PLATFORM = re.compile("desktop|mobile|web")
_SOURCES = {"windows": "desktop", "macos": "desktop", "ios": "mobile", "android": "mobile"}


@dataclass(frozen=True)
class ConversionContext:
    """A converter needs this besides the row."""

    path: Path
    chinese: bool
    # This maps an image's name, as the annotation gives it, to its name in the dataset's folder.
    image: Callable[[str], str]
    # This gives the size of the image of that name, or the one that a stored reply to that id gives.
    size: Callable[[str, str], Size | None]


def is_row(row: Any) -> bool:
    return isinstance(row, dict) and "instruction" in row and any(name in row for name in _ROW_FIELDS)


def is_trajectory(content: Any) -> bool:
    return isinstance(content, dict) and "task_id" in content and "steps" in content


def _is_pro(row: Json) -> bool:
    """Tell whether it has ScreenSpot-Pro's fields, which come with corners."""
    return bool(row.keys() & {"ui_type", "group", "instruction_cn"}) or ("img_size" in row and "data_type" not in row)


def identify_dataset(row: Json, path: Path) -> str:
    if is_trajectory(row):
        return "AgentNetBench"
    if "box_type" in row or "mimo_bbox" in row:
        return "OSWorld-G refined" if "refined" in path.name.lower() else "OSWorld-G"
    if "group" in row or "instruction_cn" in row or (_is_pro(row) and "ui_type" not in row):
        return "ScreenSpot-Pro"
    return "ScreenSpot-v2" if "v2" in path.name.lower() else "ScreenSpot"


def _read_numbers(row: Json, key: str, count: int | None = 4) -> list[float]:
    given = row.get(key)
    found = action_names.find_numbers(given)
    if not isinstance(given, list) or len(found) != len(given) or len(found) != (count or len(found)):
        raise ValueError(f"{key} should be {count or 'a list of'} numbers")
    return found


def _read_size(row: Json, key: str) -> Size | None:
    if row.get(key) is None:
        return None
    width, height = _read_numbers(row, key, 2)
    return round(width), round(height)


def _to_corners(box: list[float]) -> list[float]:
    return [box[0], box[1], box[0] + box[2], box[1] + box[3]]


def _scale(box: list[float], size: Size | None) -> list[float]:
    return [value * (size or (1, 1))[place % 2] for place, value in enumerate(box)]


def _read_instruction(row: Json, source: ConversionContext) -> Any:
    if source.chinese and not row.get("instruction_cn"):
        raise LookupError
    return row["instruction_cn"] if source.chinese else row.get("instruction")


def _convert_osworld(row: Json, source: ConversionContext, name: str) -> Json:
    image, kind = (
        source.image(get_string(row, "image_path") or get_string(row, "file_name")),
        row.get("box_type", "bbox"),
    )
    if kind not in ("bbox", "polygon", "refusal"):
        raise ValueError("box_type should be bbox, polygon or refusal")
    if kind == "refusal":
        boxes = []
    elif "box_coordinates" not in row:
        boxes = [_read_numbers(row, "mimo_bbox")]
    else:  # A polygon of four numbers is a box by its corners.
        boxes = [
            _to_corners(_read_numbers(row, "box_coordinates"))
            if kind == "bbox"
            else _read_numbers(row, "box_coordinates", None)
        ]
    size = _read_size(row, "image_size") or source.size(image, name)
    return {"image": image, "size": size, "scenario": kind, "boxes": boxes, "absent": kind == "refusal"}


def _convert_screenspot(row: Json, source: ConversionContext, name: str, *, fractions: bool) -> Json:
    image = source.image(get_string(row, "img_filename") or get_string(row, "file_name"))
    box, size = _read_numbers(row, "bbox"), _read_size(row, "img_size") or source.size(image, name)
    if fractions:
        box = _scale(box, size)
    elif not _is_pro(row):
        box = _to_corners(box)
    named, origin = _PLATFORM.search(source.path.stem.lower()), get_string(row, "data_source")
    scenario = get_string(row, "group") or (named and named[0]) or (origin and _SOURCES.get(origin, "web"))
    return {
        "image": image,
        "size": size,
        "scenario": scenario or get_string(row, "platform") or "all",
        "application": get_string(row, "application") or origin or None,
        "element": get_string(row, "ui_type") or get_string(row, "data_type") or None,
        "boxes": [box],
    }


def in_fractions(content: list[Any]) -> bool:
    """No file of pixel boxes has them all within the screen's first pixel."""
    return all(value <= 1.01 for row in content for value in action_names.find_numbers(get_nested(row, "bbox")))


def convert_grounding(row: Json, number: int, source: ConversionContext, *, fractions: bool) -> Json:
    """A row without an id is named by its file and its place there, from 0."""
    name = str(row.get("id", re.sub(r"[^\w.-]", "_", source.path.stem)[:70] + f"_{number}"))
    osworld = "box_type" in row or "mimo_bbox" in row
    placed = (
        _convert_osworld(row, source, name) if osworld else _convert_screenspot(row, source, name, fractions=fractions)
    )
    return {"id": name, "kind": "grounding", "instruction": _read_instruction(row, source)} | placed


def read_categories(content: Any) -> dict[str, list[str]]:
    """Read each id's categories from OSWorld-G's classification_result.json."""
    found: dict[str, list[str]] = {}
    groups = get_dict(content, "classified")
    for name in groups:
        for member in [*get_strings(groups, name), *(get_string(row, "id") for row in get_dicts(groups, name))]:
            found.setdefault(member, []).append(name)
    return found


def _size_from_boxes(steps: list[Json]) -> Size | None:
    """`meta_info.screen_resolution` is not the image's size. A box that is given in both units tells it."""
    for action in (action for step in steps for action in get_dicts(step, "ground_truth_actions")):
        for box in get_dicts(action, "metadata", "bboxes"):
            pixels, shares = (action_names.find_numbers(box.get(key)) for key in ("abs_bbox", "rel_bbox"))
            if len(pixels) == len(shares) == 4 and min(shares[2:]) > 1e-4:
                return round(pixels[2] / shares[2]), round(pixels[3] / shares[3])
    return None


def _convert_option(labels: list[Json], size: Size | None) -> Json:
    """The labels of one step are merged as a reply's calls are, and each point is then given its boxes."""
    actions: list[Action] = []
    shapes: dict[tuple[float, float], list[list[float]]] = {}
    for label in labels:
        actions.append(action := action_names.build_action(get_string(label, "type"), get_dict(label, "params"), False))
        for point in action.points:
            boxes = [_to_corners(_read_numbers(box, "rel_bbox")) for box in get_dicts(label, "metadata", "bboxes")]
            shapes.setdefault(point, []).extend(boxes)

    def around(point: tuple[float, float]) -> list[list[float]]:
        near = [value + math.copysign(_NEAR, side) for side in (-1, 1) for value in point]
        covered = any(scoring.is_inside(point, box) for box in shapes[point])
        return [_scale(box, size) for box in shapes[point] + ([] if covered else [near])]

    rights = []
    for action in action_names.merge_actions(actions):
        ends = dict(zip(("boxes", "to"), map(around, action.points), strict=False))
        rights.append(action.model_dump(exclude={"points"}) | ends | {"any_case": action.action_type == "type"})
    if not rights:
        raise ValueError("a step has no ground_truth_actions")
    return rights[0] | {"then": rights[1:]}


def convert_trajectory(task: Json, source: ConversionContext) -> Json:
    name, steps = str(task["task_id"]), []
    if source.chinese:
        raise LookupError
    for step in get_dicts(task, "steps"):
        image, others = source.image(get_string(step, "image")), step.get("alternative_options")
        size = source.size(image, name) or _size_from_boxes([step, *get_dicts(task, "steps")])
        options = [get_dicts(step, "ground_truth_actions")]
        options += filter(
            None, (get_dicts({"": option}, "") for option in (others if isinstance(others, list) else []))
        )
        actions = [_convert_option(option, size) for option in options]
        steps.append({"image": image, "size": size, "number": step.get("step_num"), "actions": actions})
    return {
        "id": name,
        "kind": "agent",
        "scenario": get_string(task, "meta_info", "domain") or "other",
        "instruction": get_string(task, "high_level_task_description") or task.get("user_task_description"),
        "steps": steps,
    }
