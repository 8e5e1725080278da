"""Picks the answer to a task from a script's data, and refuses a task that has more than one."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


class Ambiguous(Exception):
    """The data does not give a task exactly one answer."""


def only(candidates: Iterable[T]) -> T:
    if len(found := list(candidates)) != 1:
        raise Ambiguous(f"{len(found)} candidates fit: {found[:5]}")
    return found[0]


def highest(candidates: Iterable[T], key: Callable[[T], float], count: int) -> list[T]:
    """Return the `count` candidates with the highest keys, in that order. There must be more, and no tie."""
    ranked = sorted(candidates, key=key, reverse=True)[: count + 1]
    if len(set(map(key, ranked))) <= count:
        raise Ambiguous(f"The best {count} of these are tied, or have no rival: {ranked}")
    return ranked[:count]


def most(candidates: Iterable[T], key: Callable[[T], float], margin: float = 0) -> T:
    """The winner must lead by more than `margin`, which matters where it is judged by eye."""
    best, *others = sorted(candidates, key=key, reverse=True)
    if not others or key(best) - key(others[0]) <= margin:
        raise Ambiguous(f"{best} has no rival, or does not lead by more than {margin}")
    return best


def least(candidates: Iterable[T], key: Callable[[T], float], margin: float = 0) -> T:
    return most(candidates, lambda each: -key(each), margin)
