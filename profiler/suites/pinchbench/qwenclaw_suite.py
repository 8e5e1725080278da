"""QwenClawBench as a suite. It is built on PinchBench's format, with a layout and a scoring rule of its own."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ..agent.agent_suite import AgentTaskSet
from ..summary import Summary
from ..task import Snapshots
from . import checkout
from .options import PinchBenchOptions
from .pinchbench_suite import PinchBenchSuite

if TYPE_CHECKING:
    from ..suite import Console


class QwenClawSuite(PinchBenchSuite):
    @property
    def upstream(self) -> checkout.Upstream:
        return checkout.QWENCLAW

    def read_tasks(
        self, options: PinchBenchOptions, snapshots: Snapshots, announce: Callable[[str], None]
    ) -> AgentTaskSet:
        from . import qwenclaw_loading

        return qwenclaw_loading.load(checkout.find_or_fetch(self.upstream, options.bench_root, announce), snapshots)

    def install_programs(self, console: "Console") -> list[str]:
        return []

    def find_departures(self, summary: Summary) -> list[str]:
        return [*super().find_departures(summary), "first_run_files"]

    def find_known_faults(self, task_ids: Iterable[str]) -> dict[str, list[str]]:
        return {}
