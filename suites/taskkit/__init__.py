"""What a task may import. These names are part of the public task format, which docs/own-tasks.md describes."""

from ._case import NEW_SESSION, Case, Page, Solution
from ._values import length, mentions, same
from ._work import Work

__all__ = ["NEW_SESSION", "Case", "Page", "Solution", "Work", "length", "mentions", "same"]
