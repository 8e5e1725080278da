"""`clawprof run`: we start each turn ourselves."""

from dataclasses import replace
from typing import Literal

from ..core.turn import ModelCall
from ..openclaw.events.turn_builder import Observation
from ..openclaw.rpc.recorder import Recorder
from ..openclaw.rpc.sessions import Sessions, abort
from ..openclaw.rpc.turn_request import TurnRequest
from .preflight import Preflight


class TerminalDriver:
    name: Literal["terminal", "agent"] = "terminal"
    chat_tokens = 0

    def __init__(self) -> None:
        self.chat = ""
        self.chat_calls: list[ModelCall] = []
        self.chat_prep_ms: float | None = None

    def attach(self, recorder: Recorder, preflight: Preflight) -> None:
        self._facts, self._connection = preflight.facts, recorder.connection
        self._sessions = Sessions(recorder, preflight.facts.agent)

    async def perform(self, assignment: TurnRequest) -> Observation:
        # What `sessions_spawn` would take from the config. The probes take it too, or they would time another model.
        model = assignment.model or self._facts.subagent_model
        thinking = assignment.thinking or self._facts.subagent_thinking
        seen = await self._sessions.run(
            replace(assignment, model=model and self._facts.resolve_alias(model), thinking=thinking)
        )
        if assignment.ordinary and not self.chat:
            self.chat = seen.key
            self.chat_calls = seen.turn.answered
        return seen

    def get_ready(self) -> None:
        """Its connection may already abort."""

    async def stop_turn(self, key: str) -> None:
        await abort(self._connection, key)

    async def close(self) -> bool:
        return await self._sessions.remove_all()
