"""The interface of a driver, which starts a run's turns. Both drivers are measured in the same way."""

from typing import Literal, Protocol

from ..core.turn import ModelCall
from ..openclaw.events.turn_builder import Observation
from ..openclaw.rpc.recorder import Recorder
from ..openclaw.rpc.turn_guard import Stopper
from ..openclaw.rpc.turn_request import TurnRequest
from .preflight import Preflight


class Driver(Stopper, Protocol):
    name: Literal["terminal", "agent"]
    # The first calls of a fresh ordinary session, and a chat's preparation time if it was seen outside any sample.
    chat_calls: list[ModelCall]
    chat_prep_ms: float | None

    @property
    def chat_key(self) -> str:
        """Return the key of an ordinary session, once one is known."""

    @property
    def chat_tokens(self) -> int:
        """Return the tokens used so far by the agent that spawns the tests."""

    def attach(self, recorder: Recorder, preflight: Preflight) -> None: ...

    async def run_turn(self, request: TurnRequest) -> Observation: ...

    async def close(self) -> bool:
        """Clean up, and return whether nothing was left behind."""
