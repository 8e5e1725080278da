"""Records one run of a script in an application, and collects the dataset items that it produces."""

import hashlib
import io
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from PIL import Image, ImageGrab

from . import desktop, items_file, tree
from .actions import COMPLETE, FAIL, Action, xdotool
from .desktop import Size
from .tree import Box, Element, UnexpectedState

Json = dict[str, Any]
Script = Callable[["Recording"], None]
# A route leads from one state to another. Every route of a stage must end in a state from which the next stage works.
Route = Action | list[Action]

FULL_HD, LAPTOP, QUAD_HD, ULTRA_HD = (1920, 1080), (1366, 768), (2560, 1440), (3840, 2160)
_STABLE_S, _STABLE_TIMEOUT_S = 0.9, 6


@dataclass
class App:
    name: str
    scenario: Literal["office", "os", "daily", "professional"]
    scripts: dict[str, tuple[Script, Size, str | None]] = field(default_factory=dict)

    def register_screens(self, size: Size) -> Callable[[Script], None]:
        """Return a decorator that registers a script that produces grounding and information items."""
        return lambda script: self.scripts.update({script.__name__: (script, size, None)})

    def register_trajectory(self, size: Size, instruction: str) -> Callable[[Script], None]:
        return lambda script: self.scripts.update({script.__name__: (script, size, instruction)})


def capture_stable_screen() -> Image.Image:
    """Take a screenshot once the screen stops changing, or when the wait times out."""
    began = changed = time.monotonic()
    screen = ImageGrab.grab()
    while (now := time.monotonic()) - changed < _STABLE_S and now - began < _STABLE_TIMEOUT_S:
        time.sleep(0.3)
        if (later := ImageGrab.grab()).tobytes() != screen.tobytes():
            screen, changed = later, time.monotonic()
    return screen


class Recording:
    """A recording runs a script once, following the route numbered `route` at each stage.

    Only route 0 is saved. The other runs verify that the alternative routes work.
    """

    def __init__(self, prefix: str, app: App, script: str, route: int) -> None:
        self._prefix, self._app, self._script, self._route = prefix, app, script, route
        _, self.size, self._instruction = app.scripts[script]
        self.items: list[Json] = []
        self.routes = 1
        self._steps: list[Json] = []
        self._screenshot: Json | None = None

    def maximise(self, window: Element) -> None:
        window.wait_for_box()
        capture_stable_screen()
        xdotool("getactivewindow", "windowmove", 0, 0, "windowsize", self.size[0] - 2, self.size[1] - 27)
        capture_stable_screen()

    def prepare(self, *actions: Action) -> None:
        """Perform the actions without recording them."""
        for action in actions:
            capture_stable_screen()
            action.perform()
        self._screenshot = None

    def save_debug_snapshot(self, name: str) -> None:
        """Save the screen and its accessibility tree, to help a script's author."""
        capture_stable_screen().save(desktop.OUT / f"look-{name}.png")
        (desktop.OUT / f"look-{name}.txt").write_text(tree.format_outline())

    def _capture_screen(self, *elements: Element) -> Json:
        if self._screenshot is None:
            for element in elements:
                element.wait_for_box()
            screen, stored = capture_stable_screen(), io.BytesIO()
            name = f"images/{self._prefix}-{hashlib.sha256(screen.tobytes()).hexdigest()[:10]}.webp"
            if not self._route:
                screen.save(stored, "WEBP", lossless=True, quality=90, method=5)
                (desktop.OUT / name).write_bytes(stored.getvalue())
            self._screenshot = {"image": name, "size": self.size}
        return self._screenshot

    def _clip_to_screen(self, element: Element) -> Box:
        left, top, right, bottom = element.wait_for_box()
        box = max(left, 0), max(top, 0), min(right, self.size[0]), min(bottom, self.size[1])
        if box[2] - box[0] < 4 or box[3] - box[1] < 4:
            raise UnexpectedState(f"{element.label} is not on the screen")
        return box

    def _make_item(self, name: str, kind: str, instruction: str) -> Json:
        about = {"scenario": self._app.scenario, "application": self._app.name}
        return {"id": f"{self._prefix}_{name}", "kind": kind, **about, "instruction": instruction}

    def add_target(self, name: str, element: Literal["icon", "text"], instruction: str, *right: Element) -> None:
        """Add a grounding item. `right` must include every element on the screen that is a correct target."""
        place = self._capture_screen(*right) | {"boxes": [self._clip_to_screen(each) for each in right]}
        self.items.append(self._make_item(name, "grounding", instruction) | {"element": element} | place)

    def add_question(self, name: str, instruction: str, answers: list[str], *shown_in: Element) -> None:
        """Add an information item. `answers` are the ways to write the one right answer."""
        place = self._capture_screen(*shown_in) | {"boxes": [self._clip_to_screen(each) for each in shown_in]}
        self.items.append(self._make_item(name, "information", instruction) | {"answers": answers} | place)

    def do(self, *routes: Route) -> None:
        """Perform one stage of a trajectory.

        The first route is recorded. At its first step, the first action of every other route also counts as right.
        """
        action_lists = [route if isinstance(route, list) else [route] for route in routes]
        self.routes = max(self.routes, len(action_lists))
        for number, action in enumerate(action_lists[self._route if self._route < len(action_lists) else 0]):
            right = [actions[0] for actions in action_lists] if number == 0 else [action]
            screen = self._capture_screen(*(element for each in right for element in each.places.values()))
            records = [
                each.record | {key: [self._clip_to_screen(e)] for key, e in each.places.items()} for each in right
            ]
            self._steps.append(screen | {"actions": records})
            action.perform()
            self._screenshot = None

    def expect(self, condition: Callable[[], object]) -> None:
        def attempt() -> None:
            if not condition():
                raise UnexpectedState("The state is not the one expected")

        tree.retry(attempt, 15)

    def complete(self, reached: Callable[[], object]) -> None:
        self._end(COMPLETE, reached)

    def fail(self, impossible: Callable[[], object]) -> None:
        self._end(FAIL, impossible)

    def _end(self, action: Action, condition: Callable[[], object]) -> None:
        self.expect(condition)
        self.do(action)
        item = self._make_item(self._script, "agent", self._instruction or "")
        self.items.append(item | {"difficulty": items_file.rate_difficulty(len(self._steps)), "steps": self._steps})
