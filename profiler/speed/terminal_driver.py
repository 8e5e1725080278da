"""The driver of `clawprof run`, which starts each turn itself."""

from dataclasses import replace
from typing import Literal

from ..core.turn import ModelCall
from ..openclaw.events.turn_builder import Observation
from ..openclaw.rpc.recorder import Recorder
from ..openclaw.rpc.sessions import Sessions, abort_session
from ..openclaw.rpc.turn_request import TurnRequest
from .preflight import Preflight


class TerminalDriver:
    name: Literal["terminal", "agent"] = "terminal"
    chat_tokens = 0

    def __init__(self) -> None:
        self.chat_key = ""
        self.chat_calls: list[ModelCall] = []
        self.chat_prep_ms: float | None = None

    def attach(self, recorder: Recorder, preflight: Preflight) -> None:
        self._facts, self._connection = preflight.facts, recorder.connection
        self._sessions = Sessions(recorder, preflight.facts.agent)

    async def run_turn(self, request: TurnRequest) -> Observation:
        # Use the config's defaults, as `sessions_spawn` would. Probes do too, or they would time another model.
        model = request.model or self._facts.subagent_model
        thinking = request.thinking or self._facts.subagent_thinking
        observation = await self._sessions.run(
            replace(request, model=model and self._facts.resolve_alias(model), thinking=thinking)
        )
        if request.ordinary and not self.chat_key:
            self.chat_key = observation.key
            self.chat_calls = observation.turn.answered_calls
        return observation

    @property
    def is_slow_to_stop(self) -> bool:
        return False

    def prepare_to_stop(self) -> None:
        """Do nothing, since this driver's connection already has the right to abort a turn."""

    async def stop_turn(self, key: str) -> None:
        await abort_session(self._connection, key)

    async def close(self) -> bool:
        return await self._sessions.remove_all()
