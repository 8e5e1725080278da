"""A set of tasks, and the choice of some of them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import BadInput
from .run_format import Origin
from .run_options import SuiteOptions, nearest
from .task import Task


@dataclass(frozen=True)
class TaskSet:
    root: Path
    tasks: dict[str, Task]
    origin: Origin
    core: Collection[str] = field(default=(), kw_only=True)

    def _named(self, name: str) -> Task:
        if name not in self.tasks:
            raise BadInput("unknown_task", task=name, nearest=nearest(name, self.tasks))
        return self.tasks[name]

    def select(self, options: SuiteOptions) -> list[Task]:
        """In the order of `--task`, else in the suite's own."""
        categories = {task.category.lower() for task in self.tasks.values()}
        kinds = {str(task.kind) for task in self.tasks.values() if task.kind} - categories
        wanted = {name.lower() for name in options.category}
        if unknown := sorted(wanted - categories - kinds):
            raise BadInput("unknown_category", category=unknown[0], known=", ".join(sorted(categories) + sorted(kinds)))

        def fits(task: Task) -> bool:
            variants = {"all": True, "automated-only": task.grading == "automated", "core": task.id in self.core}
            in_kind = not wanted & kinds or task.kind in wanted
            return variants[options.variant] and in_kind and task.category.lower() in (wanted - kinds or categories)

        named = [self._named(name) for name in options.task]
        if outside := [task.id for task in named if not fits(task)]:
            raise BadInput("task_not_selected", task=outside[0])
        if not (chosen := named or list(filter(fits, self.tasks.values()))):
            raise BadInput("nothing_selected")
        return chosen
