"""The user's groups of models, and their averages."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from statistics import fmean

from ..core.errors import BadInput
from .ranks import AXES
from .standing import Dimensions, Standing

# Patterns by the tag's name.
Tags = dict[str, list[str]]


@dataclass(frozen=True)
class TagAverage:
    name: str
    models: list[str]
    score: float | None
    outlays: dict[str, float | None]  # By axis.
    known: dict[str, int]  # How many of the models each of those rests on.
    dimensions: Dimensions
    marks: list[str]  # Of any of its runs.


def parse(given: Iterable[str]) -> Tags:
    tags: Tags = {}
    for text in given:
        name, _, listed = text.partition("=")
        patterns = [pattern.strip() for pattern in re.split("[,，]", listed) if pattern.strip()]
        if not name.strip() or not patterns:
            raise BadInput("board_tag", text=text)
        tags.setdefault(name.strip(), []).extend(patterns)
    return tags


def by_model(tags: Tags, models: Collection[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {model: [] for model in models}
    for name, patterns in tags.items():
        for pattern in patterns:
            matched = [m for m in models if m == pattern or fnmatchcase(m.casefold(), pattern.casefold())]
            if not matched:
                raise BadInput("board_tag_unmatched", name=name, pattern=pattern, models=", ".join(sorted(models)))
            for model in matched:
                found[model] += [name] if name not in found[model] else []
    return found


def _of_models(members: Sequence[Standing], value: Callable[[Standing], float | None]) -> list[float]:
    """A model counts once, however many runs it has."""
    values = defaultdict(list)
    for standing in members:
        if (known := value(standing)) is not None:
            values[standing.entry.model].append(known)
    return [fmean(runs) for runs in values.values()]


def _average(name: str, members: Sequence[Standing]) -> TagAverage:
    def score(value: Callable[[Standing], float | None]) -> float | None:
        return round(fmean(known), 2) if (known := _of_models(members, value)) else None

    def part(dimension: str, group: str) -> float | None:
        return score(lambda standing: standing.dimensions[dimension].get(group))

    def outlay(axis: str) -> list[float]:
        return _of_models(members, lambda standing: standing.outlay(axis))

    outlays = {axis: outlay(axis) for axis in AXES}
    return TagAverage(
        name=name,
        models=list(dict.fromkeys(standing.entry.model for standing in members)),
        score=score(lambda standing: standing.mean.value * 100 if standing.mean else None),
        outlays={axis: fmean(known) if known else None for axis, known in outlays.items()},
        known={axis: len(known) for axis, known in outlays.items()},
        dimensions={d: {group: part(d, group) for group in groups(members, d)} for d in members[0].dimensions},
        marks=list(dict.fromkeys(mark for s in members for mark in s.marks if mark not in ("untested", "ahead"))),
    )


def groups(standings: Iterable[Standing], dimension: str) -> list[str]:
    return list(dict.fromkeys(group for standing in standings for group in standing.dimensions[dimension]))


def averages(tags: Tags, scored: Sequence[Standing]) -> list[TagAverage]:
    members = {name: [standing for standing in scored if name in standing.tags] for name in tags}
    return [_average(name, standings) for name, standings in members.items() if standings]
