"""Who starts the turns. The measurement is the same for both drivers."""

from typing import Literal, Protocol

from ..core.turn import ModelCall
from ..openclaw.events.turn_builder import Observation
from ..openclaw.rpc.recorder import Recorder
from ..openclaw.rpc.turn_guard import Stopper
from ..openclaw.rpc.turn_request import TurnRequest
from .preflight import Preflight


class Driver(Stopper, Protocol):
    name: Literal["terminal", "agent"]
    # A fresh ordinary session's first calls, and a chat's preparation where the driver saw it outside any sample.
    chat_calls: list[ModelCall]
    chat_prep_ms: float | None

    @property
    def chat(self) -> str:
        """The key of an ordinary session, once one is known."""

    @property
    def chat_tokens(self) -> int:
        """What the agent that spawns the tests has taken so far."""

    def attach(self, recorder: Recorder, preflight: Preflight) -> None: ...

    async def perform(self, assignment: TurnRequest) -> Observation: ...

    async def close(self) -> bool:
        """Tidy up, and say whether nothing was left behind."""
