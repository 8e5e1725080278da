"""A set of tasks, and the choice of some of them."""

import difflib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import BadInput
from .run_folder import RunFolder
from .run_format import Origin
from .run_options import SuiteOptions
from .task import Task


def find_nearest(name: str, known: Iterable[str]) -> str:
    return next(iter(difflib.get_close_matches(name[:200], list(known), 1, 0)), "–")


@dataclass(frozen=True)
class TaskSet:
    root: Path
    tasks: dict[str, Task]
    origin: Origin
    # This lists the tasks of each `--variant` that does not follow from the tasks themselves.
    variants: Mapping[str, Collection[str]] = field(default_factory=dict, kw_only=True)

    def _get(self, name: str) -> Task:
        """A task is also found by the start of its id, up to an underscore, where no other begins so."""
        if name not in self.tasks and len(longer := [one for one in self.tasks if one.startswith(f"{name}_")]) == 1:
            return self.tasks[longer[0]]
        if name not in self.tasks:
            raise BadInput("unknown_task", task=name, nearest=find_nearest(name, self.tasks))
        return self.tasks[name]

    def select(self, options: SuiteOptions) -> list[Task]:
        """Return the chosen tasks in the order of `--task`, or else in the suite's own."""
        categories = {task.category.lower() for task in self.tasks.values()}
        kinds = {str(task.kind) for task in self.tasks.values() if task.kind} - categories
        wanted = {name.lower() for name in options.category}
        if unknown := sorted(wanted - categories - kinds):
            raise BadInput("unknown_category", category=unknown[0], known=", ".join(sorted(categories) + sorted(kinds)))

        def fits(task: Task) -> bool:
            variants = {"all": True, "automated-only": task.grading == "automated"}
            in_variant = variants.get(options.variant, task.id in self.variants.get(options.variant, ()))
            in_kind = not wanted & kinds or task.kind in wanted
            return in_variant and in_kind and task.category.lower() in (wanted - kinds or categories)

        named = list({task.id: task for task in map(self._get, options.task)}.values())
        if outside := [task.id for task in named if not fits(task)]:
            raise BadInput("task_not_selected", task=outside[0])
        if not (chosen := named or list(filter(fits, self.tasks.values()))):
            raise BadInput("nothing_selected")
        return chosen

    def match_stored(self, folder: RunFolder, draw: Callable[[list[Task]], list[Task]] = list) -> dict[str, Task]:
        """Return a run's tasks as they are now. Their checks may have been mended, but not what the model got."""
        ran = {task.id: task for task in folder.run().tasks if (folder.path / "attempts" / task.id).exists()}
        found = {task.id: task for task in draw([self.tasks[name] for name in ran if name in self.tasks])}
        for name, was in ran.items():
            if name not in found or found[name].skip_reason:
                raise BadInput("grade_task_missing", task=name, path=self.root)
            if was.given not in (None, found[name].to_record().given):
                raise BadInput("grade_task_changed", task=name)
        return found
