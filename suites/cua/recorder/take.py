"""One session with an application, and the items that come of it."""

import hashlib
import io
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from PIL import Image, ImageGrab

from . import desktop, tree
from .actions import COMPLETE, FAIL, Action, xdotool
from .desktop import Size
from .tree import Box, Element, Missing

Json = dict[str, Any]
Script = Callable[["Take"], None]
# Actions from one state to another. All the routes of a stage must do for what follows it.
Route = Action | list[Action]

FULL_HD, LAPTOP, QUAD_HD = (1920, 1080), (1366, 768), (2560, 1440)
_LEVELS = ((4, "easy"), (8, "medium"))  # The most steps of each. Any longer trajectory is hard.
_STILL_S, _RESTLESS_S = 0.9, 6


@dataclass
class App:
    name: str
    scenario: Literal["office", "os", "daily", "professional"]
    scripts: dict[str, tuple[Script, Size, str | None]] = field(default_factory=dict)

    def screens(self, size: Size) -> Callable[[Script], None]:
        """Marks a script that gives grounding and information items."""
        return lambda script: self.scripts.update({script.__name__: (script, size, None)})

    def trajectory(self, size: Size, instruction: str) -> Callable[[Script], None]:
        return lambda script: self.scripts.update({script.__name__: (script, size, instruction)})


def settled() -> Image.Image:
    began = changed = time.monotonic()
    screen = ImageGrab.grab()
    while (now := time.monotonic()) - changed < _STILL_S and now - began < _RESTLESS_S:
        time.sleep(0.3)
        if (later := ImageGrab.grab()).tobytes() != screen.tobytes():
            screen, changed = later, time.monotonic()
    return screen


class Take:
    """The first take of a script is the one recorded. Take `route` only proves each stage's route of that number."""

    def __init__(self, prefix: str, app: App, script: str, route: int) -> None:
        self._prefix, self._app, self._script, self._route = prefix, app, script, route
        _, self.size, self._instruction = app.scripts[script]
        self.items: list[Json] = []
        self.routes = 1
        self._steps: list[Json] = []
        self._shot: Json | None = None

    def maximise(self, window: Element) -> None:
        window.box()
        settled()
        xdotool("getactivewindow", "windowmove", 0, 0, "windowsize", self.size[0] - 2, self.size[1] - 27)
        settled()

    def prepare(self, *actions: Action) -> None:
        """Performs them without recording them."""
        for action in actions:
            settled()
            action.perform()
        self._shot = None

    def look(self, name: str) -> None:
        """Saves the screen and its tree, for whoever writes a script."""
        settled().save(desktop.OUT / f"look-{name}.png")
        (desktop.OUT / f"look-{name}.txt").write_text(tree.outline())

    def _screen(self, *elements: Element) -> Json:
        if self._shot is None:
            for element in elements:
                element.box()
            screen, stored = settled(), io.BytesIO()
            name = f"images/{self._prefix}-{hashlib.sha256(screen.tobytes()).hexdigest()[:10]}.webp"
            if not self._route:
                screen.save(stored, "WEBP", lossless=True, quality=90, method=5)
                (desktop.OUT / name).write_bytes(stored.getvalue())
            self._shot = {"image": name, "size": self.size}
        return self._shot

    def _box(self, element: Element) -> Box:
        left, top, right, bottom = element.box()
        box = max(left, 0), max(top, 0), min(right, self.size[0]), min(bottom, self.size[1])
        if box[2] - box[0] < 4 or box[3] - box[1] < 4:
            raise Missing(f"{element.label} is not on the screen")
        return box

    def _item(self, name: str, kind: str, instruction: str) -> Json:
        about = {"scenario": self._app.scenario, "application": self._app.name}
        return {"id": f"{self._prefix}_{name}", "kind": kind, **about, "instruction": instruction}

    def target(self, name: str, element: Literal["icon", "text"], instruction: str, *right: Element) -> None:
        """A grounding item. Every element on the screen that would do has to be among `right`."""
        place = self._screen(*right) | {"boxes": [self._box(each) for each in right]}
        self.items.append(self._item(name, "grounding", instruction) | {"element": element} | place)

    def question(self, name: str, instruction: str, answers: list[str], *shown_in: Element) -> None:
        """An information item. `answers` are the ways to write the one right answer."""
        place = self._screen(*shown_in) | {"boxes": [self._box(each) for each in shown_in]}
        self.items.append(self._item(name, "information", instruction) | {"answers": answers} | place)

    def do(self, *routes: Route) -> None:
        """A stage. The first route is recorded, and the others' first actions are right at its first step too."""
        ways = [route if isinstance(route, list) else [route] for route in routes]
        self.routes = max(self.routes, len(ways))
        for number, action in enumerate(ways[self._route if self._route < len(ways) else 0]):
            right = [way[0] for way in ways] if number == 0 else [action]
            screen = self._screen(*(element for each in right for element in each.places.values()))
            records = [each.record | {key: [self._box(e)] for key, e in each.places.items()} for each in right]
            self._steps.append(screen | {"actions": records})
            action.perform()
            self._shot = None

    def expect(self, holds: Callable[[], object]) -> None:
        def attempt() -> None:
            if not holds():
                raise Missing("The state is not the one expected")

        tree.eventually(attempt, 15)

    def complete(self, reached: Callable[[], object]) -> None:
        self._end(COMPLETE, reached)

    def fail(self, impossible: Callable[[], object]) -> None:
        self._end(FAIL, impossible)

    def _end(self, action: Action, holds: Callable[[], object]) -> None:
        self.expect(holds)
        self.do(action)
        level = next((name for most, name in _LEVELS if len(self._steps) <= most), "hard")
        item = self._item(self._script, "agent", self._instruction or "")
        self.items.append(item | {"difficulty": level, "steps": self._steps})
