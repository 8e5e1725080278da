"""A folder of seeded tasks as a suite: the user's own, or the Chinese one."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ... import VERSION
from ...core import paths
from ...openclaw.gateway.provision import refuse_windows
from ..agent.agent_suite import AgentSuite, AgentTaskSet
from ..suite import Console
from ..task import Snapshots
from .options import SeededOptions

if TYPE_CHECKING:
    from ..report.check_view import CheckView

_CHINESE_TASKS, _HARD_CHINESE_TASKS = paths.ROOT / "suites" / "zh", paths.ROOT / "suites" / "zh_hard"
_HARD_SIZE = 3


class FolderSuite(AgentSuite[SeededOptions]):
    options_type = SeededOptions
    has_strict_score = True
    comparability_key = "suite.comparability.own"

    def read_tasks(self, options: SeededOptions, snapshots: Snapshots, announce: Callable[[str], None]) -> AgentTaskSet:
        from . import loading

        return loading.load(Path(options.suite), snapshots, None)

    def check(self, options: SeededOptions, seeds: int, console: Console) -> "CheckView":
        refuse_windows()
        from ..agent.graders import Graders
        from ..agent.sandbox import bubblewrap
        from . import validation
        from .report import ValidationView

        numbers = range(options.chosen_seed, options.chosen_seed + seeds)
        with self.open_tasks(options, console.announce_download) as (known, snapshots):
            tasks = known.select(options)
            confinement = bubblewrap.set_up_confinement(wanted=not options.no_sandbox, hidden=[known.root])
            with console.show_progress(console.say("proof.checking")) as progress:
                work = validation.validate_tasks(tasks, Graders(confinement, snapshots, 1), numbers, progress.advance)
                return ValidationView(console.run(work), numbers)


class ChineseSuite(FolderSuite):
    translates_categories = True
    comparability_key = "suite.comparability.zh"

    def read_tasks(self, options: SeededOptions, snapshots: Snapshots, announce: Callable[[str], None]) -> AgentTaskSet:
        from . import loading

        if options.variant == "hard":
            hard = loading.load(_HARD_CHINESE_TASKS, snapshots, VERSION, _CHINESE_TASKS)
            tasks = {name: replace(task, size=_HARD_SIZE) for name, task in hard.tasks.items()}
            return replace(hard, tasks=tasks, dataset="hard")
        return loading.load(_CHINESE_TASKS, snapshots, VERSION)
