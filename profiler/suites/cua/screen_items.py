"""Computer-use items, in the form in which a dataset of ours and a run's `items.json` hold them."""

# pydantic copies its defaults.
# ruff: noqa: RUF012

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from ...core import reading, writing
from ...core.record import Amount, Record
from ..run_folder import MAX_ROWS_BYTES, RunFolder, encode_line, validate_record
from ..run_format import ItemKind, Size, TaskId

SCHEMA_VERSION = 1
FILE = "items.json"
MOST_STEPS = 200

ActionType = Literal[
    "click", "drag", "type", "press", "keyDown", "keyUp", "hotkey", "scroll", "wait", "complete", "fail", "moveTo"
]
Words = Annotated[str, Field(min_length=1, max_length=10_000)]
Label = Annotated[str, Field(min_length=1, max_length=200)]

_NEEDS = {
    **dict.fromkeys(("click", "moveTo"), ("boxes",)),
    **dict.fromkeys(("press", "keyDown", "keyUp", "hotkey"), ("keys",)),
    "drag": ("boxes", "to"),
    "type": ("text",),
    "scroll": ("amount",),
}


def _check_shape(numbers: list[float]) -> list[float]:
    if len(numbers) < 4 or len(numbers) % 2:
        raise ValueError("should be the 4 numbers of a box, or the pairs of a polygon")
    if len(numbers) == 4 and (numbers[2] < numbers[0] or numbers[3] < numbers[1]):
        raise ValueError("should be left, top, right, bottom")
    return numbers


# A shape is in pixels: left, top, right and bottom, or three or more corners as x, y, x, y, …
Shape = Annotated[list[Amount], Field(max_length=2000), AfterValidator(_check_shape)]


class ExpectedAction(Record):
    """This action is right at a step."""

    action_type: ActionType
    boxes: list[Shape] = []
    to: list[Shape] = []
    clicks: Annotated[int, Field(ge=1, le=3)] = 1
    button: Literal["left", "right", "middle"] = "left"
    text: str = ""
    any_case: bool = False
    keys: list[Label] = []
    amount: Amount = 0  # Positive is up, or to the right where it is `sideways`.
    sideways: bool = False
    then: list["ExpectedAction"] = []  # These belong to the same step.

    @model_validator(mode="after")
    def _check_complete(self) -> "ExpectedAction":
        if lacking := [name for name in _NEEDS.get(self.action_type, ()) if not getattr(self, name)]:
            raise ValueError(f"{self.action_type} needs {lacking[0]}")
        return self


class Screen(Record):
    image: str = ""  # The path is relative to the dataset's folder.
    size: Size | None = None  # The boxes are given in this size, or else in the image's own.


class ScreenStep(Screen):
    actions: Annotated[list[ExpectedAction], Field(min_length=1, max_length=50)]  # Later steps follow from the first.
    number: int | None = None  # A public set calls the step by this number.


class Item(Screen):
    id: TaskId
    kind: ItemKind
    scenario: Label = "all"
    application: Label | None = None
    instruction: Words
    element: Label | None = None  # This is text or icon, for example.
    tags: list[Label] = []
    boxes: list[Shape] = []  # These mark the target, or where a question's answer is shown.
    absent: bool = False  # The target is not on the screen.
    answers: list[Words] = []
    difficulty: Literal["easy", "medium", "hard"] | None = None
    steps: Annotated[list[ScreenStep], Field(max_length=MOST_STEPS)] = []

    @model_validator(mode="after")
    def _check_complete(self) -> "Item":
        needed = {"grounding": "boxes", "information": "answers", "agent": "steps"}[self.kind]
        if not getattr(self, needed) and not (self.kind == "grounding" and self.absent):
            raise ValueError(f"{self.kind} needs {needed}")
        return self

    @property
    def screens(self) -> list[Screen]:
        return [*self.steps] if self.kind == "agent" else [self]


class Items(Record):
    schema_version: int = SCHEMA_VERSION
    items: list[Item]


def read(folder: RunFolder) -> dict[str, Item]:
    """A run keeps its items, so that it can be shown and graded again without its dataset."""
    content = reading.read_json(path := folder.path / FILE, MAX_ROWS_BYTES)
    return {item.id: item for item in validate_record(Items, content, path, SCHEMA_VERSION).items}


def save(folder: RunFolder, items: Iterable[Item]) -> None:
    content = [item.model_dump(exclude_defaults=True) for item in items]
    writing.write_atomically(folder.path / FILE, encode_line({"schema_version": SCHEMA_VERSION, "items": content}))
