"""A table that both the terminal and a page can show."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    left: int = 1  # How many columns hold words and not figures.
