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
    axis_means: dict[str, float | None]
    model_counts: dict[str, int]  # How many models each of those means rests on.
    dimensions: Dimensions
    marks: list[str]  # The marks that any of its runs has.


def parse(given: Iterable[str]) -> Tags:
    tags: Tags = {}
    for text in given:
        name, _, models = text.partition("=")
        patterns = [pattern.strip() for pattern in re.split("[,，]", models) if pattern.strip()]
        if not name.strip() or not patterns:
            raise BadInput("board_tag", text=text)
        tags.setdefault(name.strip(), []).extend(patterns)
    return tags


def match_models(tags: Tags, models: Collection[str]) -> dict[str, list[str]]:
    tags_by_model: dict[str, list[str]] = {model: [] for model in models}
    for name, patterns in tags.items():
        for pattern in patterns:
            matched = [m for m in models if m == pattern or fnmatchcase(m.casefold(), pattern.casefold())]
            if not matched:
                raise BadInput("board_tag_unmatched", name=name, pattern=pattern, models=", ".join(sorted(models)))
            for model in matched:
                if name not in tags_by_model[model]:
                    tags_by_model[model].append(name)
    return tags_by_model


def _average_by_model(members: Sequence[Standing], value: Callable[[Standing], float | None]) -> list[float]:
    """Average the runs of each model, so that a model counts once however many runs it has."""
    values = defaultdict(list)
    for standing in members:
        if (known := value(standing)) is not None:
            values[standing.entry.model].append(known)
    return [fmean(runs) for runs in values.values()]


def _average_tag(name: str, members: Sequence[Standing]) -> TagAverage:
    def score(value: Callable[[Standing], float | None]) -> float | None:
        return round(fmean(known), 2) if (known := _average_by_model(members, value)) else None

    def part(dimension: str, group: str) -> float | None:
        return score(lambda standing: standing.dimensions[dimension].get(group))

    def list_axis_values(axis: str) -> list[float]:
        return _average_by_model(members, lambda standing: standing.get_axis_value(axis))

    values_by_axis = {axis: list_axis_values(axis) for axis in AXES}
    return TagAverage(
        name=name,
        models=list(dict.fromkeys(standing.entry.model for standing in members)),
        score=score(lambda standing: standing.mean.value * 100 if standing.mean else None),
        axis_means={axis: fmean(known) if known else None for axis, known in values_by_axis.items()},
        model_counts={axis: len(known) for axis, known in values_by_axis.items()},
        dimensions={d: {group: part(d, group) for group in list_groups(members, d)} for d in members[0].dimensions},
        marks=list(dict.fromkeys(mark for s in members for mark in s.marks if mark not in ("untested", "ahead"))),
    )


def list_groups(standings: Iterable[Standing], dimension: str) -> list[str]:
    return list(dict.fromkeys(group for standing in standings for group in standing.dimensions[dimension]))


def compute_averages(tags: Tags, scored: Sequence[Standing]) -> list[TagAverage]:
    members = {name: [standing for standing in scored if name in standing.tags] for name in tags}
    return [_average_tag(name, standings) for name, standings in members.items() if standings]
