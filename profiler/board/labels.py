"""Names that tell the runs of one ranking apart."""

from collections import defaultdict
from collections.abc import Sequence

from .entry import BoardEntry
from .run_differences import setting

_TELLING = ("thinking", "space", "max_pixels", "instructions", "skills", "search", "seed", "judge", "openclaw")
_LONGEST = 60


def _distinctions(entries: Sequence[BoardEntry]) -> list[str]:
    """For runs of one model: the first setting in which all differ, else their names, else their folders too."""
    settings = ([f"{name}={setting(entry, name) or '–'}" for entry in entries] for name in _TELLING)
    names = ([entry.name for entry in entries], [f"{entry.path.parent.name}/{entry.name}" for entry in entries])
    for words in (*settings, *names):
        if len(set(words)) == len(entries) and max(map(len, words)) <= _LONGEST:
            return words
    return [f"{entry.name[:_LONGEST]} #{number}" for number, entry in enumerate(entries, 1)]


def of(entries: Sequence[BoardEntry]) -> list[str]:
    by_model = defaultdict(list)
    for entry in entries:
        by_model[entry.model].append(entry)
    words = {model: iter(_distinctions(runs)) for model, runs in by_model.items() if len(runs) > 1}
    return [f"{entry.model} ({next(words[entry.model])})" if entry.model in words else entry.model for entry in entries]
