"""How the runs of one ranking differ, other than in their model."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from .entry import BoardEntry
from .standing import Standing

# Each is also the mark of the runs that differ in it.
SETTINGS = (
    "seed",
    "task_version",
    "judge",
    "openclaw",
    "search",
    "skills",
    "my_agent",
    "timeout_multiplier",
    "instructions",
)
# For these, None means that the user chose none. For the others it means unknown or not applicable.
_OPTIONAL = ("search", "skills", "my_agent")
# Labels of the runs, by setting and value.
Differences = dict[str, dict[str, list[str]]]


def format_setting(entry: BoardEntry, name: str) -> str | None:
    value = entry.setup.get(name)
    if name in _OPTIONAL and name in entry.setup:
        return ", ".join(value) if isinstance(value, list) else value or ""
    return None if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def mark_settings(scored: Sequence[Standing]) -> Differences:
    """Mark the runs that depart from the commonest value of a setting, or all runs if no value is the commonest."""
    differences = {}
    for name in SETTINGS:
        groups = defaultdict(list)
        for standing in scored:
            if (value := format_setting(standing.entry, name)) is not None:
                groups[value].append(standing)
        if len(groups) > 1:
            ordered = sorted(groups.items(), key=lambda group: -len(group[1]))
            has_commonest = len(ordered[0][1]) > len(ordered[1][1])
            for _, members in ordered[1:] if has_commonest else ordered:
                for standing in members:
                    standing.marks.append(name)
            differences[name] = {value: [standing.label for standing in members] for value, members in ordered}
    return differences


def mark_tasks(scored: Sequence[Standing]) -> None:
    """Mark the runs whose graded tasks differ from the commonest set, or from the commonest version of a task.

    Of equally common sets, the largest counts as the usual one.
    """
    sets = Counter(frozenset(standing.entry.means) for standing in scored)
    usual = max(sets, key=lambda tasks: (sets[tasks], len(tasks)), default=frozenset())
    versions = Counter((t.id, t.digest) for s in scored for t in s.entry.tasks if t.digest and t.id in s.entry.means)
    digests = dict(version for version, _ in reversed(versions.most_common()))
    for standing in scored:
        graded = standing.entry.means.keys()
        counts = {
            "missing": len(usual - graded),
            "extra": len(graded - usual),
            "changed": sum(t.digest != digests[t.id] for t in standing.entry.tasks if t.digest and t.id in graded),
        }
        standing.task_differences = counts
        if any(counts.values()):
            standing.marks.append("tasks")
