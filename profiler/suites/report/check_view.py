"""What a suite gives back from `suite check`."""

from typing import Protocol

from ...render.report import Report
from ...render.text import Translator


class CheckView(Protocol):
    @property
    def passed(self) -> bool: ...
    def build_report(self, say: Translator) -> Report: ...
