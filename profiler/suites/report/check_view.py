"""What a suite gives back from `suite check`."""

from typing import Protocol

from ...core.json_access import Json
from ...render.text import Translator


class CheckView(Protocol):
    @property
    def passed(self) -> bool: ...
    def as_json(self, say: Translator) -> Json: ...
    def show(self, say: Translator) -> None: ...
