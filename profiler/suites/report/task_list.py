"""What `suite list` shows of a suite's tasks."""

from ...core.json_access import Json
from ...render.report import Report, Section, Table
from ...render.text import Translator, plain
from ..selection import TaskSet
from ..task import Task
from .suite_view import category_name

_MOST_SKIPPED = 10


def _explain_skipped(tasks: list[Task], say: Translator) -> dict[str, str]:
    return {task.id: say.problem(task.skip_reason) for task in tasks if task.skip_reason}


def _as_json(task_set: TaskSet, tasks: list[Task], say: Translator) -> Json:
    fields = ("id", "category", "grading", "name", "difficulty", "kind", "timeout_s")
    problems = _explain_skipped(tasks, say)
    rows = [{name: getattr(task, name) for name in fields} | {"problem": problems.get(task.id)} for task in tasks]
    return {"tasks": rows, "task_commit": task_set.origin.commit}


def build_report(suite: str, task_set: TaskSet, tasks: list[Task], say: Translator) -> Report:
    problems = list(_explain_skipped(tasks, say).items())
    headers = [say(f"suite.column.{name}") for name in ("task", "title", "category", "difficulty", "grading", "limit")]
    rows = [
        [
            task.id,
            plain(task.name_en if task.name_en and say.language == "en" else task.name, 50),
            category_name(suite, task.category, say),
            say.of("suite.difficulty", task.difficulty) if task.difficulty else "",
            say.of(f"{suite}.kind", task.kind) if task.kind else say(f"suite.grading.{task.grading}"),
            "" if task.kind or not task.timeout_s else f"{task.timeout_s:g} s",
        ]
        for task in tasks
    ]
    notes = [say("suite.skipped", task=task, reason=reason) for task, reason in problems[:_MOST_SKIPPED]]
    notes += [say("suite.more_skipped", count=len(problems) - _MOST_SKIPPED)] if len(problems) > _MOST_SKIPPED else []
    sections = [Section("", [Table(headers, rows, words=range(5))])]
    closing = say("suite.listed", count=len(tasks), path=task_set.root)
    return Report(None, sections, _as_json(task_set, tasks, say), notes=notes, files=[closing])
