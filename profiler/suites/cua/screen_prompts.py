"""What the model is asked, in the language of the item and in the model's own coordinate space."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ...core.json_access import Json
from ..run_format import Point, Size
from . import scoring
from .coordinates import convert
from .screen_items import ExpectedAction, Item

# Each text is in English, then in Chinese.
_GROUNDING = (
    "This is a screenshot. Where should one click for the following?\n{instruction}\n\n"
    "Answer with one point in the form <point>[x,y]</point>, and nothing else. {space}",
    "这是一张屏幕截图。要完成下面的操作，应当点击哪里？\n{instruction}\n\n"
    "只回答一个点，格式为 <point>[x,y]</point>，不要解释。{space}",
)
_REFUSAL = (
    " If the screen has no such thing, answer <point>[-1,-1]</point>.",
    "如果屏幕上没有这样的目标，请回答 <point>[-1,-1]</point>。",
)
_INFORMATION = (
    "This is a screenshot. Answer the question from what it shows.\n{instruction}\n\nGive the answer alone.",
    "这是一张屏幕截图。请根据画面回答问题。\n{instruction}\n\n只写出答案本身，不要解释。",
)
_AGENT = (
    "You operate a computer, and this is its screen now. Choose the next action for the task.\n\n"
    "Actions:\n{actions}\n\n{space}\nGive exactly one action, as JSON between <action> and </action>.\n\n"
    "Task: {instruction}\nActions so far: {history}",
    "你正在操作一台电脑，截图是它现在的画面。请为任务选择下一步动作。\n\n可用动作：\n{actions}\n\n"
    "{space}\n每次只给出一个动作，把 JSON 写在 <action> 和 </action> 之间。\n\n"
    "任务：{instruction}\n已执行的动作：{history}",
)
_ACTIONS = (
    (
        '"click", "action_position": [x,y], "action_info": "1"',
        "click that many times: 1, 2 or 3",
        "点击；action_info 是次数，双击写 2，三击写 3",
    ),
    ('"drag", "action_position": [[x1,y1],[x2,y2]]', "drag from one point to the other", "从第一个点拖到第二个点"),
    ('"type", "action_info": "text"', "type where the cursor is", "在光标处输入文字"),
    ('"press", "action_info": "enter"', "press and release one key", "按一下某个键"),
    ('"keyDown", "action_info": "shift"', "hold a key down", "按住某个键不放"),
    ('"keyUp", "action_info": "shift"', "release a held key", "松开按住的键"),
    ('"hotkey", "action_info": "\'ctrl\',\'c\'"', "press keys together", "按组合键"),
    (
        '"scroll", "action_info": "-5"',
        "turn the wheel; positive is up, negative is down",
        "滚动滚轮，正数向上，负数向下",
    ),
    ('"wait"', "wait for the screen to change", "等待画面变化"),
    ('"complete"', "the task is done", "任务已经完成"),
    ('"fail"', "the task cannot be done", "任务无法完成"),
)
# These are offered where a dataset needs them.
_FURTHER = (
    ('"rightClick", "action_position": [x,y]', "click the right button", "点击右键"),
    ('"middleClick", "action_position": [x,y]', "click the middle button", "点击中键"),
    ('"moveTo", "action_position": [x,y]', "move the pointer", "移动指针"),
    ('"hscroll", "action_info": "5"', "scroll sideways; positive is right", "横向滚动，正数向右"),
)
_SEVERAL = ("Actions that belong to one step may be given as a JSON list.", "属于同一步的几个动作可以写成 JSON 列表。")
_SCALED = (
    "Coordinates run from 0 to {width} across the screenshot and down it, from its top left corner.",
    "坐标是相对值：原点在截图左上角，横纵两个方向的范围都是 0 到 {width}。",
)
_PIXELS = (
    "Coordinates are pixels of the screenshot, which is {width} wide and {height} high, from its top left corner.",
    "坐标是像素值：原点在截图左上角，截图宽 {width}、高 {height}。",
)


def find_centre(shape: Sequence[float]) -> Point:
    """For a polygon, which may be hollow, return a point inside it at half its height."""
    xs, ys = shape[::2], shape[1::2]
    x, y = (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2
    edges = zip(xs, ys, [*xs[1:], xs[0]], [*ys[1:], ys[0]], strict=True)
    crossings = sorted(ax + (y - ay) * (bx - ax) / (by - ay) for ax, ay, bx, by in edges if (ay > y) != (by > y))
    candidates = [(x, y), *(((a + b) / 2, y) for a, b in pairwise(crossings))]
    return next((point for point in candidates if scoring.is_inside(point, shape)), (x, y))


def to_position(shape: Sequence[float], size: Size, frame: Size) -> list[float]:
    return [round(value, 4) if frame == (1, 1) else round(value) for value in convert(find_centre(shape), size, frame)]


def format_action(right: ExpectedAction, size: Size, frame: Size) -> list[Json]:
    """Write the action in the form that the prompt asks for."""
    kind: str = right.action_type
    places = [to_position(shapes[0], size, frame) for shapes in (right.boxes, right.to) if shapes]
    info = {
        "click": str(right.clicks),
        "type": right.text,
        "scroll": f"{right.amount:g}",
        **dict.fromkeys(("press", "keyDown", "keyUp"), ",".join(right.keys)),
        "hotkey": ",".join(f'"{key}"' if key == "'" else f"'{key}'" for key in right.keys),
    }.get(kind)
    name = "hscroll" if right.sideways else f"{right.button}Click" if right.button != "left" else kind
    record = {"action_type": name, "action_position": places if kind == "drag" else places and places[0]}
    if kind == "press" and len(right.keys) > 1:
        records: list[Json] = [record | {"action_info": key} for key in right.keys]
    else:
        records = [record | {"action_info": info}]
    own = [{key: value for key, value in each.items() if value} for each in records]
    return own + [each for later in right.then for each in format_action(later, size, frame)]


@dataclass(frozen=True)
class Prompts:
    """What is true of a whole dataset is told with each of its items, so that no prompt gives its answer away."""

    refusals: bool = False
    further: bool = False

    @classmethod
    def for_items(cls, items: Sequence[Item]) -> "Prompts":
        rights = (right for item in items for step in item.steps for right in step.actions)
        further = any(r.action_type == "moveTo" or r.button != "left" or r.sideways or r.then for r in rights)
        return cls(any(item.absent for item in items), further)

    def text(self, item: Item, frames: Sequence[Size]) -> str:
        """Write the prompt for the step whose screen has the last of `frames`."""
        language, (width, height) = int(bool(re.search("[\u4e00-\u9fff]", item.instruction))), frames[-1]
        scaled = frames[-1] in ((1, 1), (1000, 1000))
        space = (_SCALED if scaled else _PIXELS)[language].format(width=width, height=height)
        if item.kind == "information":
            return _INFORMATION[language].format(instruction=item.instruction)
        if item.kind == "grounding":
            refusal = _REFUSAL[language] if self.refusals else ""
            return _GROUNDING[language].format(instruction=item.instruction, space=space) + refusal
        offered = _ACTIONS + _FURTHER * self.further
        lines = [f'{{"action_type": {form}}} {meanings[language]}' for form, *meanings in offered]
        earlier = zip(item.steps, frames[:-1], strict=False)
        history = [
            each for step, frame in earlier for each in format_action(step.actions[0], step.size or frame, frame)
        ]
        return _AGENT[language].format(
            actions="\n".join([*lines, _SEVERAL[language]] if self.further else lines),
            space=space,
            instruction=item.instruction,
            history=json.dumps(history, ensure_ascii=False),
        )
