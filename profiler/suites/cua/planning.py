"""All that is settled, and can be refused, before the first screenshot is sent."""

from dataclasses import dataclass

from ...base.problems import BadInput
from ...openclaw import direct
from ...openclaw.choice import Wish
from ...openclaw.config import Config
from ...results.run_folder import AttemptFolder, RunFolder
from ...results.suite import Attempt, Row, Run
from .. import plan
from ..budget import Budget
from ..options import Options
from ..plan import Plan
from ..task import Task
from . import dataset, marking, spaces
from .client import THINKING_TOKENS
from .dataset import Dataset
from .runs import record, usable
from .spaces import Convention


@dataclass(frozen=True)
class ScreenPlan(Plan):
    dataset: Dataset
    target: direct.Target
    convention: Convention
    resumed: bool

    def save(self) -> None:
        earlier = self.folder.items() if self.resumed else {}
        self.folder.save_items((earlier | {task.id: self.dataset.items[task.id] for task in self.tasks}).values())
        super().save()


def planned(asked: Options, folder: RunFolder, earlier: Run | None, user: Config, budget: Budget) -> ScreenPlan:
    if earlier and earlier.origin.imported:
        raise BadInput("resume_imported", path=folder.path)
    if asked.thinking and asked.thinking not in THINKING_TOKENS:
        raise BadInput("option_value", place="--thinking", reason=" | ".join(THINKING_TOKENS))
    found = dataset.load(asked)
    tasks = usable(plan.with_earlier(found.select(asked), found, earlier))
    target = direct.target(user, Wish(asked.model, asked.models_file, asked.api_base))
    convention = spaces.declared(asked.space, target.name, asked.max_pixels, "0-1000" if found.public else "either")

    async def grade(task: Task, attempt: Attempt, _: AttemptFolder) -> Row:
        return marking.graded(found.items[task.id], attempt, convention)

    run = plan.continued(earlier, record(asked, target.ref, found, tasks, convention))
    return ScreenPlan(asked, folder, run, tasks, grade, budget, found, target, convention, earlier is not None)
