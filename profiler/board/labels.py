"""Names that tell the runs of one ranking apart."""

from collections import defaultdict
from collections.abc import Sequence

from .entry import BoardEntry
from .run_differences import format_setting

_LABEL_SETTINGS = (
    "thinking",
    "space",
    "max_pixels",
    "instructions",
    "skills",
    "my_agent",
    "search",
    "seed",
    "judge",
    "openclaw",
)
_MAX_LENGTH = 60


def _choose_suffixes(entries: Sequence[BoardEntry]) -> list[str]:
    """Tell runs of one model apart by the first setting in which all differ, else by name, else by folder too."""
    settings = ([f"{name}={format_setting(entry, name) or '–'}" for entry in entries] for name in _LABEL_SETTINGS)
    names = ([entry.name for entry in entries], [f"{entry.path.parent.name}/{entry.name}" for entry in entries])
    for suffixes in (*settings, *names):
        if len(set(suffixes)) == len(entries) and max(map(len, suffixes)) <= _MAX_LENGTH:
            return suffixes
    return [f"{entry.name[:_MAX_LENGTH]} #{number}" for number, entry in enumerate(entries, 1)]


def choose_labels(entries: Sequence[BoardEntry]) -> list[str]:
    by_model = defaultdict(list)
    for entry in entries:
        by_model[entry.model].append(entry)
    suffixes = {model: iter(_choose_suffixes(runs)) for model, runs in by_model.items() if len(runs) > 1}
    return [
        f"{entry.model} ({next(suffixes[entry.model])})" if entry.model in suffixes else entry.model
        for entry in entries
    ]
