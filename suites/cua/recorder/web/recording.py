"""Records one run of a script on a generated page, and collects the dataset items that it produces."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from .. import items_file
from .actions import COMPLETE, Action, click, enter_line
from .browser import UnexpectedState, Window
from .page import Page

Json = dict[str, Any]
P = TypeVar("P", bound=Page)

_FEWEST_STEPS = 6


@dataclass
class App(Generic[P]):
    """A page, and its scripts. A script with an instruction is a trajectory."""

    page_type: type[P]
    scripts: dict[str, tuple[Callable[["Recording", P], None], str]] = field(default_factory=dict)

    def register_screens(self, script: Callable[["Recording", P], None]) -> None:
        self.scripts[script.__name__] = script, ""

    def register_trajectory(self, instruction: str) -> Callable[[Callable[["Recording", P], None]], None]:
        return lambda script: self.scripts.update({script.__name__: (script, instruction)})


@dataclass
class Recording:
    """Route 0 is saved. Each later route takes other right actions, to verify that they reach the same end."""

    window: Window
    page: Page
    dataset: Path
    prefix: str
    script: str
    instruction: str
    route: int
    routes: int = 1
    items: list[Json] = field(default_factory=list)
    _steps: list[Json] = field(default_factory=list)
    _image: str = ""

    def _capture_screen(self) -> Json:
        if not self._image and not self.route:
            screen = self.window.capture()
            self._image = f"images/{self.prefix}-{hashlib.sha256(screen.tobytes()).hexdigest()[:10]}.webp"
            if not (self.dataset / self._image).exists():
                screen.save(self.dataset / self._image, "WEBP", lossless=True, quality=90, method=5)
        return {"image": self._image, "size": self.page.size}

    def _add_item(self, name: str, kind: str, instruction: str, details: Json) -> None:
        about = {"scenario": self.page.scenario, "application": self.page.name, "instruction": instruction}
        self.items.append({"id": f"{self.prefix}_{name}", "kind": kind, **about, **details, "script": self.script})

    def _locate(self, keys: Iterable[str]) -> Json:
        return self._capture_screen() | {"boxes": [self.window.measure(key) for key in keys]}

    def add_target(self, name: str, element: Literal["icon", "text"], instruction: str, *right: str) -> None:
        """Add a grounding item. `right` must name every element on the screen that is a correct target."""
        self._add_item(name, "grounding", instruction, {"element": element} | self._locate(right))

    def add_question(self, name: str, instruction: str, answer: object, *shown_in: str) -> None:
        self._add_item(name, "information", instruction, {"answers": [str(answer)]} | self._locate(shown_in))

    def prepare(self, *actions: Action) -> None:
        """Perform the actions without recording them."""
        for action in actions:
            action.perform(self.window)
        self._image = ""

    def _take_step(self, right: list[Action], taken: Action) -> None:
        records = [
            each.record | {name: [self.window.measure(key)] for name, key in each.places.items()} for each in right
        ]
        self._steps.append(self._capture_screen() | {"actions": records})
        taken.perform(self.window)
        self._image = ""

    def do(self, *right: Action) -> None:
        """Take one step, at which each of these actions is right."""
        self.routes = max(self.routes, len(right))
        self._take_step(list(right), right[self.route % len(right)])

    def do_in_order(self, actions: Iterable[Action]) -> None:
        for action in list(actions):
            self.do(action)

    def do_in_any_order(self, actions: Iterable[Action]) -> None:
        """Take a step for each action. All that remain are right at each step."""
        remaining = list(actions)
        self.routes = max(self.routes, len(remaining))
        while remaining:
            taken = remaining[self.route % len(remaining)]
            self._take_step(remaining, taken)
            remaining.remove(taken)

    def fill_in(self, wanted: Mapping[str, object]) -> None:
        """Record a whole trajectory that fills consecutive fields, starting with the cursor in the first."""
        self.prepare(click(next(iter(wanted))))
        self.do_in_order(map(enter_line, wanted.values()))
        self.complete(self.page.values == {key: str(value) for key, value in wanted.items()})

    def complete(self, reached: bool) -> None:
        if not reached:
            raise UnexpectedState(f"{self.script} did not reach its end on route {self.route + 1}")
        self.do(COMPLETE)
        if len(self._steps) < _FEWEST_STEPS:
            raise UnexpectedState(f"{self.script} has only {len(self._steps)} steps")
        details = {"difficulty": items_file.rate_difficulty(len(self._steps)), "steps": self._steps}
        self._add_item(self.script, "agent", self.instruction, details)
