"""One past session as it was read, before it is cut into turns."""

from dataclasses import dataclass, field

from ...core.json_access import Json
from ..events.messages import OWN_RUNTIME
from ..events.past_turns import CallSpending, TurnAttempt


@dataclass
class StoredSession:
    key: str  # Empty where only the transcript is left.
    id: str
    rows: list[Json] = field(default_factory=list, repr=False)  # As `sessions.get` gives them.
    label: str = ""
    runtime: str = OWN_RUNTIME
    workspace: str = field(default="", repr=False)
    attempts: list[TurnAttempt] = field(default_factory=list)
    # Calls from before the first of `rows`. The gateway's RPC gives only their tokens and cost.
    earlier_calls: list[CallSpending] = field(default_factory=list)
    earlier_first_prompt: str = field(default="", repr=False)
    damaged: bool = False
