"""One past session as it was read, before it is cut into turns."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ...core.json_access import Json
from ..events.messages import OWN_RUNTIME
from ..events.past_turns import CallSpending, TurnAttempt
from ..events.trace import ToolUse


@dataclass(frozen=True)
class Bookmark:
    """How far a transcript has been read. Reading goes on at `position`, if the entry there still has this checksum."""

    version: str  # It changes whenever the transcript does.
    position: int = 0
    checksum: int = 0


FindBookmark = Callable[[str], Bookmark | None]  # It takes a transcript's `source`.


@dataclass
class StoredSession:
    key: str  # Empty where only the transcript is left.
    id: str
    rows: list[Json] = field(default_factory=list, repr=False)  # As `sessions.get` gives them.
    label: str = ""
    runtime: str = OWN_RUNTIME
    workspace: str = field(default="", repr=False)
    attempts: list[TurnAttempt] = field(default_factory=list)
    tool_runs: list[ToolUse] = field(default_factory=list)
    # Calls from before the first of `rows`. The gateway's RPC gives only their tokens and cost.
    earlier_calls: list[CallSpending] = field(default_factory=list)
    earlier_first_prompt: str = field(default="", repr=False)
    damaged: bool = False
    saves_memories: bool = False  # A turn that is not stored has saved its memories before a compaction.
    source: str = ""  # It names the transcript. A session has a second one once it has been archived.
    updated_at: float = 0
    bookmark: Bookmark = Bookmark("")
    is_fetched: bool = False  # It came through the RPC, which reaches back only as far as was asked.
    first_position: int = 0  # Where reading began.
    settled_rows: int = 0  # How many of `rows` lie before the bookmark.
