"""One drawing of a task: what the agent gets, how its work is checked, and work that tests those checks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ._work import Work

# Between two prompts: the next begins a conversation that knows nothing of the last, in the same workspace.
NEW_SESSION = "\0new session"


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    text: str


@dataclass(frozen=True)
class Solution:
    """The files are written, then the shell command is run."""

    files: Mapping[str, str | bytes] = field(default_factory=dict)
    run: str = ""
    reply: str = ""


@dataclass(frozen=True, kw_only=True)
class Case:
    prompt: str | Sequence[str]
    files: Mapping[str, str | bytes] = field(default_factory=dict)
    pages: Sequence[Page] = ()
    outputs: Sequence[str] = ()  # Where the work goes. Without any, the last reply is the work.
    check: Callable[[Work], Mapping[str, object]] | None = None
    notes: str = ""  # Facts for the judge.
    right: Sequence[Solution] = ()
    wrong: Mapping[str, Solution] = field(default_factory=dict)
