"""Who starts the turns. The measurement is the same for both drivers."""

from typing import Literal, Protocol

from ..openclaw.assignment import Assignment
from ..openclaw.folding import Observation
from ..openclaw.recorder import Recorder
from .preflight import Preflight


class Driver(Protocol):
    name: Literal["terminal", "agent"]
    # An ordinary session's first prompt and its preparation, where the driver saw them outside any sample.
    context_tokens: int | None
    chat_prep_ms: float | None

    @property
    def chat(self) -> str:
        """The key of an ordinary session, once one is known."""

    def attach(self, recorder: Recorder, preflight: Preflight) -> None: ...

    async def perform(self, assignment: Assignment) -> Observation: ...

    async def close(self) -> bool:
        """Tidy up, and say whether nothing was left behind."""
