"""All that is settled, and can be refused, before a run spends a token."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from .. import VERSION
from ..base import places
from ..base.problems import BadInput, Problem, Unavailable
from ..base.shapes import Json
from ..openclaw import config, loan, plugins, provision
from ..openclaw.provision import Announce, Installation
from ..results.run_folder import RunFolder
from ..results.suite import Row, Run, Setup
from . import catalogue, options, sandbox
from .engine import Grade
from .graders import Graders
from .judge import Judge
from .options import Options
from .room import Furniture
from .task import Snapshots, Task


@dataclass(frozen=True)
class Plan:
    options: Options
    folder: RunFolder
    run: Run
    snapshots: Snapshots
    tasks: list[Task]
    loan: loan.Loan
    furniture: Furniture
    judge: Judge
    grade: Grade
    warnings: list[Problem]

    def wanted(self, done: dict[tuple[str, int], Row]) -> list[tuple[Task, int]]:
        """Every task once before any twice, so that a run that is cut short still covers them."""
        kept = {
            slot for slot, row in done.items() if row.gradable or not (self.options.retry_errors or self._redone(row))
        }
        return [(t, n) for n in range(1, self.run.samples + 1) for t in self.tasks if (t.id, n) not in kept]

    def _redone(self, row: Row) -> bool:
        stored = self.folder.attempt(*row.slot).attempt()
        return stored is not None and stored.started_at != row.started_at


def _folder(asked: Options) -> RunFolder:
    output, suite = asked.output or places.home() / "suites", catalogue.name_of(asked.suite)
    resuming = asked.resume or asked.retry_errors
    if resuming and not asked.run_name:
        runs = [RunFolder(path.parent) for path in sorted(output.glob("*/run.json"), key=os.path.getmtime)]
        if own := [folder for folder in reversed(runs) if folder.run().suite == suite]:
            return max(own, key=lambda folder: folder.run().started)
        raise BadInput("nothing_to_resume", path=output)
    folder = RunFolder(output / (asked.run_name or f"{suite}_{datetime.now():%Y%m%d_%H%M%S}"))
    used = os.path.isdir(folder.path) and any(name != ".lock" for name in os.listdir(folder.path))
    if used and not (resuming and folder.exists):
        raise BadInput("run_exists", path=folder.path)
    return folder


def _skills(paths: list[Path]) -> tuple[Path, ...]:
    for path in paths:
        if not os.path.isfile(path / "SKILL.md") or sum(other.name == path.name for other in paths) > 1:
            raise BadInput("not_a_skill", path=path)
    return tuple(paths)


def _plugins(borrowed: loan.Loan, announce: Announce, warnings: list[Problem]) -> tuple[Path, ...]:
    found = []
    for provider, optional in borrowed.unbundled:
        try:
            found.append(plugins.install(borrowed.installation, provider, announce))
        except Unavailable:
            if not optional:
                raise
            warnings.append(Unavailable("plugin_missing", package=provider.package))
            borrowed.do_without(provider)
    return tuple(found)


def _continued(earlier: Run, now: Run, tasks: list[Task]) -> Run:
    """It may grow by tasks and samples. Whatever bears on a score stays as it was."""
    for name in Setup.model_fields:
        if (was := getattr(earlier.setup, name)) != (wanted := getattr(now.setup, name)):
            raise BadInput("resume_differs", key=name, was=was, now=wanted)
    planned = {task.id: task for task in earlier.tasks}
    for task in tasks:
        # One that could not be loaded has no attempt yet, and may have been mended.
        if task.id in planned and planned[task.id].digest not in (None, task.planned.digest):
            raise BadInput("resume_task_changed", task=task.id)
    grown = {"tasks": list((planned | {t.id: t for t in now.tasks}).values()), "options": now.options}
    earlier.origin.official &= now.origin.official
    return earlier.model_copy(update=grown | {"samples": max(earlier.samples, now.samples)})


@contextmanager
def planned(values: Json, user: config.Config, announce: Announce) -> Iterator[Plan]:
    asked = options.checked(values)
    folder = _folder(asked)
    earlier = folder.run() if folder.exists else None
    if earlier:
        kept = {"openclaw": earlier.setup.openclaw, "model": earlier.setup.model} | earlier.options
        asked = options.resumed(kept, values)
    with catalogue.opened(asked, announce) as (suite, snapshots):
        tasks, skills, judge = suite.select(asked), _skills(asked.skill), suite.judge.configured(user.env)
        begun = [suite.tasks[task.id] for task in (earlier.tasks if earlier else ()) if task.id in suite.tasks]
        tasks = list({task.id: task for task in [*begun, *tasks]}.values())
        if folder.path.resolve().is_relative_to(suite.root.resolve()):
            raise BadInput("output_in_checkout", path=folder.path)
        hidden = (suite.root, folder.path.parent, user.where.state, snapshots.folder)
        confinement = sandbox.confinement(wanted=not asked.no_sandbox, hidden=hidden)
        graders = Graders(confinement, snapshots, asked.timeout_multiplier)
        seed = asked.chosen_seed
        tasks = suite.draw(tasks, graders, seed) if suite.draw else tasks
        offline = any(task.offline for task in tasks)

        def install() -> Installation:
            found = provision.openclaw(asked.openclaw or loan.users_release(user), announce)
            return replace(found, node=provision.own_node(announce))

        borrowed = loan.borrow(user, loan.Wish(asked.model, asked.models_file, asked.api_base, not offline), install)
        warnings: list[Problem] = []
        plugin_folders = _plugins(borrowed, announce, warnings)
        programs = suite.programs({name for task in tasks for name in task.programs}, announce)
        run = Run(
            clawprof=VERSION,
            suite=catalogue.name_of(asked.suite),
            started=datetime.now().astimezone().isoformat(timespec="seconds"),
            setup=Setup(
                model=borrowed.model,
                openclaw=borrowed.installation.version,
                thinking=asked.thinking or borrowed.thinking,
                search="corpus" if offline else borrowed.search,
                skills=sorted(skill.name for skill in skills),
                timeout_multiplier=asked.timeout_multiplier,
                sandbox=not asked.no_sandbox,
                seed=seed if suite.draw else None,
            ),
            origin=suite.origin,
            samples=asked.samples,
            options=asked.kept() | ({} if suite.draw else {"bench_root": places.portable(suite.root)}),
            tasks=[task.planned for task in tasks],
        )
        run = _continued(earlier, run, tasks) if earlier else run
        tasks = [task.given(programs) for task in tasks]
        furniture = Furniture(confinement, borrowed.installation, skills, plugin_folders, programs)
        yield Plan(
            asked,
            folder,
            run,
            snapshots,
            tasks,
            borrowed,
            furniture,
            judge,
            suite.grading(graders, judge, seed),
            warnings,
        )
