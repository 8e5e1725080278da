"""The suite `mine`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import BadInput, ClawprofError
from ...openclaw.config import config_file
from ...openclaw.gateway.provision import refuse_windows
from .. import engine
from ..budget import SuiteBudget
from ..run_folder import RunFolder
from ..run_format import Origin
from ..run_options import SuiteOptions
from ..run_plan import RunPlan, RunRequest
from ..selection import TaskSet
from ..suite import Console, Suite
from ..task import Task, compute_digest
from .options import MineOptions
from .sample import Material, SampleFolder

if TYPE_CHECKING:
    from ..report.suite_view import SuiteView
    from ..summary import Summary


class _Turns(TaskSet):
    def select(self, options: SuiteOptions) -> list[Task]:
        """`--category` may name a job, and has chosen the turns already."""
        return super().select(options.model_copy(update={"category": []}))


def _list_tasks(material: Material, root: Path) -> TaskSet:
    """A task has no text and no name of the user's, since the board shows it."""
    sample = material.sample
    tasks = {
        turn.id: Task(
            turn.id,
            f"#{number}",
            sample.get_work(turn).origin,
            "hybrid",
            version=compute_digest(turn.id),
            size=max(turn.model_calls, 1),
        )
        for number, turn in enumerate(sample.turns, 1)
    }
    return _Turns(root, tasks, Origin(tasks=len(tasks)))


class MineSuite(Suite[MineOptions]):
    options_type = MineOptions
    translates_categories = True
    comparability_key = "mine.meaning"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._drawn: dict[str, Material] = {}  # The models of one command get the same turns and prompts.

    def _draw(self, user: config_file.Config, options: MineOptions) -> Material:
        import asyncio

        from . import sampling

        key = options.model_dump_json(include={"days", "turns", "until", "category"})
        if key not in self._drawn:
            self._drawn = {key: asyncio.run(sampling.draw_sample(user, options))}
        return self._drawn[key]

    def load_tasks(self, options: MineOptions, announce: Callable[[str], None]) -> TaskSet:
        """These are only listed, so each can be named by its time and its job."""
        user = config_file.load()
        material = self._draw(user, options)
        known = _list_tasks(material, user.locations.state)
        for turn in material.sample.turns:
            name = f"{datetime.fromtimestamp(turn.at / 1000):%Y-%m-%d %H:%M} {material.sample.get_work(turn).name}"
            known.tasks[turn.id] = replace(known.tasks[turn.id], name=name.strip())
        return known

    def open_plan(self, request: RunRequest[MineOptions]) -> AbstractContextManager[RunPlan]:
        refuse_windows()
        from . import plan

        options = request.options
        if options.scheduler or options.no_sandbox:
            raise BadInput(
                "option_misplaced", option="--scheduler" if options.scheduler else "--no-sandbox", suite=self.name
            )
        if stored := request.folder if request.earlier else options.compare and RunFolder.find(str(options.compare)):
            material = SampleFolder(stored.path).read_material()
            _refuse_other_sample(options, stored)
        else:
            material = self._draw(request.user, options)
        return nullcontext(plan.build_plan(self.name, request, material, _list_tasks(material, request.folder.path)))

    def regrade(self, folder: RunFolder, given: MineOptions, console: Console) -> ClawprofError | None:
        from ..agent.judge import DEFAULT_JUDGE
        from . import plan

        material, budget = SampleFolder(folder.path).read_material(), SuiteBudget()
        known = _list_tasks(material, folder.path)
        tasks = known.match_stored(folder)
        judge = DEFAULT_JUDGE.apply_environment(config_file.load().env, budget)
        attempts = [*tasks.values()] * folder.run().samples
        if judge.usable:
            console.tell(plan.describe_judging(material, attempts, judge, console.say))
            console.require_consent(self.name)
        budget.set_limits(given.max_tokens, given.max_cost, plan.limit_judging(material, attempts, judge))
        grade = partial(plan.grade, material, judge)
        with console.show_progress(console.say("suite.grading")) as progress:
            return console.try_run(
                engine.regrade(folder, known.origin, tasks, grade, given.grader_parallel, progress.advance)
            )

    def compute_own_interval(self, summary: "Summary") -> tuple[float, float] | None:
        from .verdict import Agreement

        agreement = Agreement.of(summary.rows)
        return agreement.interval if agreement else None

    def import_view(self) -> "type[SuiteView]":
        from .view import MineView

        return MineView


def _refuse_other_sample(options: MineOptions, stored: RunFolder) -> None:
    earlier = MineOptions.parse(stored.run().options)
    for name in {"days", "turns", "category"} & options.model_fields_set:
        if getattr(options, name) != getattr(earlier, name):
            raise BadInput("mine_same_turns", option=f"--{name}", path=stored.path)
