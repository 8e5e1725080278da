"""Let a model attempt the Chinese suite outside OpenClaw, without seeing the answers, and grade its work.

python -m benchmarks.zh_calibration export FOLDER [--seed N] [--variant all] [--task ID]...
python -m benchmarks.zh_calibration grade FOLDER [--task ID]...

Each task gets FOLDER/ID/workspace, and beside it a command `task` for the solver:

    task next            prints the next message, or says that the conversation is over
    task search QUERY    stands for web_search
    task fetch URL       stands for web_fetch

Nothing confines the solver, so tell it to read only its workspace. No judge is called: only checks are graded.
"""

import argparse
import asyncio
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel

from profiler.core import paths
from profiler.core.json_access import Json, get_dict
from profiler.suites import registry
from profiler.suites.agent import offline_web
from profiler.suites.agent.agent_suite import AgentSuite
from profiler.suites.agent.graders import Graders
from profiler.suites.agent.sandbox import bubblewrap
from profiler.suites.seeded import generation
from profiler.suites.seeded.options import SeededOptions
from profiler.suites.task import Task, TaskMessage, WebPage


class Round(BaseModel):
    seed: int
    variant: str
    versions: dict[str, str]


class Conversation(BaseModel):
    """What is kept from the solver until it asks."""

    messages: list[TaskMessage]
    pages: list[WebPage]
    sent: int = 0
    paused: bool = False


@contextmanager
def _open_tasks(variant: str, names: list[str]) -> Iterator[tuple[list[Task], Graders]]:
    suite = registry.find("zh")
    assert isinstance(suite, AgentSuite)
    with suite.open_tasks(SeededOptions(suite="zh", variant=variant), print) as (
        found,
        snapshots,
    ):
        if unknown := sorted(set(names) - set(found.tasks)):
            sys.exit(f"There is no task {unknown[0]}. The tasks are: {', '.join(found.tasks)}.")
        yield (
            [found.tasks[name] for name in names or found.tasks],
            Graders(bubblewrap.set_up_confinement(wanted=True), snapshots, 1),
        )


def export(folder: Path, seed: int, variant: str, names: list[str]) -> None:
    if folder.is_relative_to(paths.ROOT) or (folder.exists() and any(folder.iterdir())):
        sys.exit(f"Choose a new or empty folder outside the repository, not {folder}.")
    with _open_tasks(variant, names) as (tasks, graders):
        (folder / ".private").mkdir(parents=True)
        for task in generation.draw_all(tasks, graders, seed):
            if task.skip_reason:
                raise task.skip_reason
            (workspace := folder / task.id / "workspace").mkdir(parents=True)
            graders.snapshots.lay_out(task.files, workspace)
            state = folder / ".private" / f"{task.id}.json"
            state.write_text(
                Conversation(messages=list(task.messages), pages=list(task.pages)).model_dump_json(), "utf-8"
            )
            command = shlex.join([sys.executable, "-m", "benchmarks.zh_calibration", "serve", str(state)])
            (script := folder / task.id / "task").write_text(
                f'#!/bin/sh\ncd {shlex.quote(str(paths.ROOT))} && exec {command} "$@"\n', "utf-8"
            )
            script.chmod(0o755)
            print(f"{task.id}: {1 + sum(message.new_session for message in task.messages)} conversation(s)")
        versions = {task.id: task.version for task in tasks}
    (folder / ".private" / "round").write_text(Round(seed=seed, variant=variant, versions=versions).model_dump_json())


def _take_turn(conversation: Conversation) -> str:
    if conversation.sent == len(conversation.messages):
        return "[The task is over.]"
    message = conversation.messages[conversation.sent]
    if message.new_session and not conversation.paused:
        conversation.paused = True
        return "[This conversation is over. Stop here: the next message is for a solver that has not seen it.]"
    conversation.sent, conversation.paused = conversation.sent + 1, False
    return message.text


def serve(state: Path, action: str, argument: str) -> str:
    conversation = Conversation.model_validate_json(state.read_bytes())
    if action == "search":
        found = offline_web.search(conversation.pages, argument)[: offline_web._RESULTS]
        results = (
            f"{page.title}\n{page.url}\n{' '.join(page.text.split())[: offline_web._SNIPPET_CHARS]}…" for page in found
        )
        return "\n\n".join(results) or "No results"
    if action == "fetch":
        by_address = {offline_web._normalise_address(page.url): page for page in conversation.pages}
        page = by_address.get(offline_web._normalise_address(argument))
        return f"{page.title}\n{page.text}" if page else "404 Not found"
    text = _take_turn(conversation)
    state.write_text(conversation.model_dump_json(), "utf-8")
    return text


async def _mark(task: Task, graders: Graders, workspace: Path, seed: int) -> Json:
    async with graders.open_workspace(workspace) as copy:
        return await generation.run_job(copy, task, "mark", seed, reply="", tools=[])


def grade(folder: Path, names: list[str]) -> None:
    exported, scores = Round.model_validate_json((folder / ".private" / "round").read_bytes()), []
    with _open_tasks(exported.variant, names or list(exported.versions)) as (tasks, graders):
        for task in tasks:
            if task.id not in exported.versions:
                sys.exit(f"{task.id} was not exported to {folder}.")
            marked = asyncio.run(_mark(task, graders, folder / task.id / "workspace", exported.seed))
            if "problem" in marked:
                sys.exit(f"The grader of {task.id} did not run: {marked}")
            scores.append(100 * fmean(get_dict(marked, "checks").values() or [0]))
            changed = " (its code has changed since the export)" if task.version != exported.versions[task.id] else ""
            print(f"{task.id}: {scores[-1]:.1f}{changed} {marked.get('raised', '')}".rstrip())
            for name, mismatch in get_dict(marked, "mismatches").items():
                print(f"  {name}\n    expected: {mismatch['expected']}\n    found:    {mismatch['found']}")
    print(f"Score: {fmean(scores):.1f} over {len(scores)} tasks, seed {exported.seed}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    exporting, grading, serving = (commands.add_parser(name) for name in ("export", "grade", "serve"))
    for command in (exporting, grading, serving):
        command.add_argument("path", type=lambda text: Path(text).resolve())
    for command in (exporting, grading):
        command.add_argument("--task", action="append", default=[])
    exporting.add_argument("--seed", type=int, default=1)
    exporting.add_argument("--variant", choices=("hard", "all"), default="hard")
    serving.add_argument("action", choices=("next", "search", "fetch"))
    serving.add_argument("words", nargs="*")
    args = parser.parse_args()
    if args.command == "export":
        export(args.path, args.seed, args.variant, args.task)
    elif args.command == "grade":
        grade(args.path, args.task)
    else:
        print(serve(args.path, args.action, " ".join(args.words)))


if __name__ == "__main__":
    main()
