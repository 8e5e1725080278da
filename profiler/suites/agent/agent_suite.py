"""An agent's tasks, with their way of grading them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...openclaw.gateway.provision import Announce
from ..engine import Grade
from ..selection import TaskSet
from ..task import Task
from .graders import Graders
from .judge import Judge


@dataclass(frozen=True)
class AgentTaskSet(TaskSet):
    """Tasks for an agent."""

    grading: Callable[[Graders, Judge, int], Grade]  # The last is the seed.
    judge: Judge = field(default_factory=Judge)
    # Finds the programs that some tasks need, and fetches what it can. Those that are missing are left out.
    programs: Callable[[set[str], Announce], dict[str, Path]] = lambda *_: {}
    # Gives tasks their prompts and files for a seed, in a suite that has one.
    draw: Callable[[list[Task], Graders, int], list[Task]] | None = None
