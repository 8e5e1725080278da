"""All that is settled, and can be refused, before the first screenshot is sent."""

from dataclasses import dataclass

from ...core.errors import BadInput
from ...llm.requests import THINKING_TOKENS
from ...openclaw.config import model_endpoint
from ...openclaw.config.config_file import Config
from ...openclaw.config.model_resolution import ModelSpec
from .. import run_plan
from ..budget import SuiteBudget
from ..run_folder import AttemptFolder, RunFolder
from ..run_format import Attempt, Row, SuiteRun
from ..run_options import SuiteOptions
from ..run_plan import RunPlan
from ..task import Task
from . import coordinates, dataset, scoring
from .coordinates import CoordinateConvention
from .dataset import Dataset
from .run_record import record, usable


@dataclass(frozen=True)
class ScreenPlan(RunPlan):
    dataset: Dataset
    target: model_endpoint.ModelEndpoint
    convention: CoordinateConvention
    resumed: bool

    def save(self) -> None:
        earlier = self.folder.items() if self.resumed else {}
        self.folder.save_items((earlier | {task.id: self.dataset.items[task.id] for task in self.tasks}).values())
        super().save()


def planned(
    asked: SuiteOptions, folder: RunFolder, earlier: SuiteRun | None, user: Config, budget: SuiteBudget
) -> ScreenPlan:
    if earlier and earlier.origin.imported:
        raise BadInput("resume_imported", path=folder.path)
    if asked.thinking and asked.thinking not in THINKING_TOKENS:
        raise BadInput("option_value", place="--thinking", reason=" | ".join(THINKING_TOKENS))
    found = dataset.load(asked)
    tasks = usable(run_plan.with_earlier(found.select(asked), found, earlier))
    target = model_endpoint.target(user, ModelSpec(asked.model, asked.models_file, asked.api_base))
    convention = coordinates.declared(
        asked.space, target.name, asked.max_pixels, "0-1000" if found.public else "either"
    )

    async def grade(task: Task, attempt: Attempt, _: AttemptFolder) -> Row:
        return scoring.graded(found.items[task.id], attempt, convention)

    run = run_plan.continued(earlier, record(asked, target.ref, found, tasks, convention))
    return ScreenPlan(asked, folder, run, tasks, grade, budget, found, target, convention, earlier is not None)
