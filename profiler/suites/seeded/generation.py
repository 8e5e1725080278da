"""Run a task's code in the sandbox, and take from it what the agent is to get."""

import asyncio
import base64
from dataclasses import replace

from pydantic import BaseModel, ValidationError

from ...core.addresses import is_valid_url
from ...core.errors import BadInput
from ...core.json_access import Json, get_string
from ...core.record import describe_first_error
from ..agent.graders import Graders, GraderWorkspace
from ..task import Task, TaskMessage, WebPage, find_path_below_file, stays_inside

_AT_ONCE = 4


class _GeneratedTask(BaseModel):
    messages: list[TaskMessage]
    files: dict[str, str]
    pages: list[WebPage]


async def run_job(workspace: GraderWorkspace, task: Task, job: str, seed: int, **more: object) -> Json:
    return await workspace.run({"job": job, "task": task.id, "seed": seed, **more}, {}, task.key["sources"])


def is_declared(task: Task) -> bool:
    """Say whether the task was written in YAML."""
    return f"{task.id}.py" not in task.key["sources"]


def name_file(task: Task) -> str:
    return f"{task.id}.yaml" if is_declared(task) else f"{task.id}.py"


def validate(answer: Json, name: str) -> _GeneratedTask:
    if "problem" in answer:
        raise BadInput("task_raised", path=name, reason=get_string(answer, "detail") or get_string(answer, "problem"))
    try:
        drawn = _GeneratedTask.model_validate(answer)
    except ValidationError as error:
        fault = describe_first_error(error)
        key = fault["key"].partition(".")[0].replace("messages", "prompt")
        raise BadInput("task_field", path=name, key=key, reason=fault["reason"]) from None
    if not drawn.messages or not all(message.text.strip() for message in drawn.messages):
        raise BadInput("task_field", path=name, key="prompt", reason="empty")
    if outside := [file for file in drawn.files if not stays_inside(file)]:
        raise BadInput("task_file_outside", path=name, name=outside[0])
    if clash := find_path_below_file(drawn.files):
        raise BadInput("task_file_in_file", path=name, name=clash)
    if wrong := [page.url for page in drawn.pages if not is_valid_url(page.url, ("https",))]:
        raise BadInput("task_field", path=name, key=wrong[0], reason="https://…")
    return drawn


def draw_all(tasks: list[Task], graders: Graders, seed: int) -> list[Task]:
    async def draw_one(task: Task, turn: asyncio.Semaphore) -> Task:
        if task.skip_reason:
            return task
        async with turn, graders.open_workspace() as workspace:
            answer = await run_job(workspace, task, "draw", seed)
        try:
            drawn = validate(answer, name_file(task))
        except BadInput as problem:
            return replace(task, skip_reason=problem)
        files = {name: graders.snapshots.add(base64.b64decode(content)) for name, content in drawn.files.items()}
        key = task.key | {"references": answer["references"]}
        return replace(task, messages=tuple(drawn.messages), files=files, pages=tuple(drawn.pages), key=key)

    async def draw_each() -> list[Task]:
        turn = asyncio.Semaphore(_AT_ONCE)
        return list(await asyncio.gather(*(draw_one(task, turn) for task in tasks)))

    return asyncio.run(draw_each())
