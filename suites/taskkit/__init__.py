"""Exports the names that a task may import. They are part of the public task format in docs/own-tasks.md."""

from ._case import NEW_SESSION, Case, Page, Solution
from ._mismatch import expect
from ._values import length, mentions, same
from ._work import Work

__all__ = ["NEW_SESSION", "Case", "Page", "Solution", "Work", "expect", "length", "mentions", "same"]
