"""The computer-use suite, which asks a vision model directly and needs no sandbox and no judge."""

from collections.abc import Callable
from contextlib import AbstractContextManager, AsyncExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.json_access import Json
from .. import run_plan
from ..accuracy_statistics import Weights
from ..cluster.worker_messages import RemoteWorker
from ..run_folder import RunFolder
from ..run_plan import RunPlan, RunRequest
from ..suite import Console, Suite
from ..summary import Summary
from ..task import Snapshots
from . import breakdown, dataset, dataset_validation, regrading
from .options import CuaOptions

if TYPE_CHECKING:
    from ..report.check_view import CheckView
    from ..report.suite_view import SuiteView


class ComputerUseSuite(Suite[CuaOptions]):
    options_type = CuaOptions
    weights = Weights({"grounding": 0.2, "information": 0.2, "agent": 0.6}, split_by_difficulty=("agent",))
    translates_categories = True
    default_dataset = dataset.OWN_NAME
    board_titles = "board.cua"

    def load_tasks(self, options: CuaOptions, announce: Callable[[str], None]) -> dataset.Dataset:
        return dataset.load(options)

    def open_plan(self, request: RunRequest[CuaOptions]) -> AbstractContextManager[RunPlan]:
        from . import screen_plan

        return nullcontext(screen_plan.build_plan(request))

    def check(self, options: CuaOptions, seeds: int, console: Console) -> "CheckView":
        from .report.label_check_view import LabelCheckView

        known = dataset.load(options)
        tasks, failures, opened = known.select(options), {}, set[str]()
        with console.show_progress(console.say("cua.checking")) as progress:
            for task in tasks:
                failures[task.id] = list(dataset_validation.find_failures(known.items[task.id], known, opened))
                progress.advance(len(tasks))
        return LabelCheckView(failures)

    def regrade(self, folder: RunFolder, given: CuaOptions, console: Console) -> None:
        regrading.regrade(folder, given)

    def import_replies(self, path: Path, options: CuaOptions) -> RunFolder:
        folder = run_plan.choose_folder(self.name, options)
        regrading.import_replies(path, options, folder)
        return folder

    async def start_remote_worker(self, setup: Json, snapshots: Snapshots, stack: AsyncExitStack) -> RemoteWorker:
        from . import remote_screens

        return await remote_screens.start_worker(setup, snapshots, stack)

    def find_departures(self, summary: Summary) -> list[str]:
        return ["own_tasks" if summary.run.origin.official else "own_scorer"]

    def summarize(self, summary: Summary) -> breakdown.ComputerUse:
        return breakdown.summarize(summary)

    def score_parts(self, summary: Summary) -> dict[str, float | None]:
        return breakdown.score_parts(summary)

    def import_view(self) -> "type[SuiteView]":
        from .report.cua_view import CuaView

        return CuaView
