"""PinchBench as a suite."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import Unavailable
from ..agent.agent_suite import AgentSuite, AgentTaskSet
from ..suite import Console, Preparation
from ..summary import Summary
from ..task import Snapshots
from . import checkout, known_faults
from .options import PinchBenchOptions

if TYPE_CHECKING:
    from ..report.suite_view import SuiteView


class PinchBenchSuite(AgentSuite[PinchBenchOptions]):
    options_type = PinchBenchOptions
    compares_task_versions = True

    @property
    def upstream(self) -> checkout.Upstream:
        return checkout.PINCHBENCH

    def read_tasks(
        self, options: PinchBenchOptions, snapshots: Snapshots, announce: Callable[[str], None]
    ) -> AgentTaskSet:
        from . import loading

        return loading.load(checkout.find_or_fetch(self.upstream, options.bench_root, announce), snapshots)

    def provide_programs(self, names: set[str], announce: Callable[[str], None]) -> dict[str, Path]:
        from . import mocks

        return mocks.provide(names, announce)

    def install_programs(self, console: Console) -> list[str]:
        """Download the programs that some tasks need, and return a note if that fails."""
        from . import mocks

        try:
            mocks.install(set(mocks.PROGRAMS), console.announce_download)
        except Unavailable as problem:
            return [console.say("suite.no_mocks", reason=console.say.problem(problem))]
        return []

    def prepare(self, options: PinchBenchOptions, console: Console) -> Preparation:
        upstream, say, notes = self.upstream, console.say, []
        root = options.bench_root or upstream.default_root
        if fetched := checkout.is_absent(root):
            console.tell(say("suite.cloning", name=upstream.name, path=root))
            checkout.clone(upstream, root)
        checkout.verify(upstream, root)
        if changed := checkout.list_changed_files(upstream, root):
            notes.append(say("suite.checkout_changed", count=len(changed), files=", ".join(changed[:5])))
        notes += self.install_programs(console)
        prepared = say("suite.prepared", name=upstream.name, commit=upstream.commit, path=root)
        return Preparation(
            [prepared, *(f"! {note}" for note in notes)],
            {
                "commit": upstream.commit,
                "bench_root": str(root),
                "fetched": fetched,
                "changed": changed,
                "notes": notes,
            },
        )

    def find_departures(self, summary: Summary) -> list[str]:
        run = summary.run
        reasons = {
            "tasks_changed": not run.origin.official,
            "subset": len(run.tasks) < run.origin.tasks,
            "incomplete": sum(row.score is not None for row in summary.rows) < summary.planned,
            "judge": not all(verdict.official for verdict in summary.verdicts),
            "timeouts": run.setup.timeout_multiplier != 1,
            "skills": bool(run.setup.skills),
            "my_agent": bool(run.setup.my_agent),
        }
        return [reason for reason, holds in reasons.items() if holds]

    def find_known_faults(self, task_ids: Iterable[str]) -> dict[str, list[str]]:
        return known_faults.find_among(task_ids)

    def import_view(self) -> "type[SuiteView]":
        from .report import PinchBenchView

        return PinchBenchView
