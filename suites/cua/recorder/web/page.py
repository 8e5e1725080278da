"""The base of a generated application. It keeps its state in Python, and is drawn again after every event."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Literal

from .widgets import draw_icon

FULL_HD, QUAD_HD, ULTRA_HD = (1920, 1080), (2560, 1440), (3840, 2160)

_STYLE = Path(__file__).with_name("page.css")


class Page(ABC):
    name: ClassVar[str]
    scenario: ClassVar[Literal["office", "os", "daily", "professional"]]
    size: ClassVar[tuple[int, int]]
    menus: ClassVar[str]
    dark: ClassVar[bool] = False
    style: ClassVar[str] = ""

    def __init__(self) -> None:
        self.checked: set[str] = set()
        self.values: dict[str, str] = {}
        self.pressed: list[str] = []
        self.focus = ""
        self.status = "就绪"

    @abstractmethod
    def render_content(self) -> str: ...

    def on_press(self, key: str) -> None:
        """The status bar confirms a labelled button, whose key, unlike an icon's, has no colon."""
        self.pressed.append(key)
        if ":" not in key:
            self.status = f"{key}：已完成"

    def on_drag(self, source: str, target: str) -> None:
        raise NotImplementedError(f"{self.name} has nothing to drag")

    def handle(self, role: str, key: str, value: str) -> None:
        """Apply an event of the browser's. `value` is a field's text, or the key of the place where a drag ended."""
        self.focus = key if role in ("field", "input") else ""
        if role == "toggle":
            self.checked ^= {key}
        elif role == "button":
            self.on_press(key)
        elif role == "input":
            self.values[key] = value
        elif role == "drag":
            self.on_drag(key, value)

    def toggle(self, key: str, content: str, style: str = "icon") -> str:
        state = " on" if key in self.checked else ""
        return f'<span id="{key}" class="{style}{state}" data-role="toggle">{content}</span>'

    def checkbox(self, key: str, label: str = "") -> str:
        """The label is part of the target."""
        state, tick = (" on", draw_icon("tick")) if key in self.checked else ("", "")
        if label:
            return self.toggle(key, f'<span class="checkbox{state}">{tick}</span> {label}', "labelled")
        return self.toggle(key, tick, "checkbox")

    def field(self, key: str) -> str:
        return f'<input id="{key}" data-role="field" spellcheck="false" value="{self.values.get(key, "")}">'

    def list_checked(self, prefix: str) -> set[str]:
        return {key for key in self.checked if key.startswith(prefix)}

    def render(self) -> str:
        menus = "".join(f"<span>{menu}</span>" for menu in self.menus.split())
        return (
            f"<style>{_STYLE.read_text(encoding='utf-8')}{self.style}</style>"
            f'<div class="window {"dark" if self.dark else "light"} w{self.size[0]}">'
            f"<header><b>{self.name}</b>{menus}</header>{self.render_content()}<footer>{self.status}</footer></div>"
        )
