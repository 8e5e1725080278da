"""Real turns, from a benchmark run or from history, in the form from which a change's effect is predicted."""

from dataclasses import dataclass

from ..core.turn import ModelCall, Turn
from ..speed.results.schema import BARE, CHAT, CONTROL, FOLLOW_UP, WARM_UP, Result
from ..usage.index import queries
from ..usage.index.database import UsageIndex
from ..usage.index.queries import Period
from ..usage.profile import CACHE_LIFE_MS
from .mock.gateway import TurnKind

_KINDS_OF_TESTS: dict[str, TurnKind] = {CONTROL: "light", WARM_UP: "new_chat", CHAT: "new_chat", FOLLOW_UP: "reply"}


@dataclass(frozen=True)
class PastTurn:
    kind: TurnKind
    turn: Turn
    # What the provider's cache could still hold: the prompt of this session's last call, or that of another session.
    earlier_tokens: int = 0
    is_warm: bool = False
    test: str = ""

    @property
    def calls(self) -> list[ModelCall]:
        return [call for call in self.turn.answered_calls if call.prompt_tokens]


def list_run_turns(result: Result) -> list[PastTurn]:
    turns: list[PastTurn] = []
    for sample in result.samples:
        if sample.timed_turn and sample.test != BARE:
            kind = _KINDS_OF_TESTS.get(sample.test, "subagent")
            earlier = turns[-1].calls[-1].prompt_tokens if kind == "reply" and turns and turns[-1].calls else 0
            is_warm = any(turn.kind == kind for turn in turns)
            turns.append(PastTurn(kind, sample.timed_turn, earlier or 0, is_warm, sample.test))
    return turns


def list_past_turns(index: UsageIndex, period: Period) -> list[PastTurn]:
    found = [turn for session in queries.read_sessions(index, period) for turn in session.own_turns]
    turns: list[PastTurn] = []
    last_in_session: dict[str, tuple[float, int]] = {}  # When its last turn ended, and the size of its prompt.
    last_of_kind: dict[bool, float] = {}
    for indexed in sorted(found, key=lambda turn: turn.at):
        is_subagent, earlier = indexed.origin == "subagent", last_in_session.get(indexed.session)
        kind: TurnKind = "subagent" if is_subagent else "reply" if earlier else "new_chat"
        held_tokens = earlier[1] if earlier and indexed.at - earlier[0] < CACHE_LIFE_MS else 0
        is_warm = indexed.at - last_of_kind.get(is_subagent, 0) < CACHE_LIFE_MS
        past = PastTurn(kind, indexed.figures.turn, held_tokens, is_warm)
        if past.calls:
            turns.append(past)
            last_in_session[indexed.session] = indexed.end_at, past.calls[-1].prompt_tokens or 0
            last_of_kind[is_subagent] = indexed.end_at
    return turns
