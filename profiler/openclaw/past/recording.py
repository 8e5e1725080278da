"""A past turn with its text: the conversation that the model had, and what it did."""

import re
from typing import Literal

from pydantic import Field

from ...core.json_access import Json
from ...core.record import Record

_SILENCE = re.compile(r"[\W_]*(NO_REPLY|HEARTBEAT_OK)[\W_]*")


def is_silence(answer: str) -> bool:
    """Return whether an answer tells OpenClaw to send the user nothing."""
    return _SILENCE.fullmatch(answer) is not None


class RecordedCall(Record):
    name: str
    arguments: Json
    result: str
    failed: bool = False


class RecordedMessage(Record):
    role: Literal["user", "assistant"]
    text: str
    calls: list[RecordedCall] = Field(default_factory=list)


class Recording(Record):
    workspace: str
    history: list[RecordedMessage]
    request: str
    steps: list[RecordedMessage]  # These are the replies that called tools.
    answer: str | None  # This is None where the turn ended with a call, to wait for a subagent.

    @property
    def calls(self) -> list[RecordedCall]:
        return [call for step in self.steps for call in step.calls]
