"""Defines one generated case of a task: what the agent gets, the checks on its work, and solutions that test them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ._work import Work

# Put this between two prompts to send the second in a new conversation, with no history but the same workspace.
NEW_SESSION = "\0new session"


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    text: str


@dataclass(frozen=True)
class Solution:
    """A solution stands in for the agent: its files are written, and then its shell command is run."""

    files: Mapping[str, str | bytes] = field(default_factory=dict)
    run: str = ""
    reply: str = ""
    tools: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Case:
    prompt: str | Sequence[str]
    files: Mapping[str, str | bytes] = field(default_factory=dict)
    pages: Sequence[Page] = ()
    outputs: Sequence[str] = ()  # The agent writes these files. If there are none, its last reply is graded.
    check: Callable[[Work], Mapping[str, object]] | None = None
    notes: str = ""  # The judge is given these facts.
    right: Sequence[Solution] = ()
    wrong: Mapping[str, Solution] = field(default_factory=dict)
