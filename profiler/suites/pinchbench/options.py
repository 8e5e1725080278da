"""PinchBench's own options."""

from pathlib import Path
from typing import Annotated

from ..agent.options import OnlineAgentOptions
from ..run_options import Flag

_ROOT_HELP = "A copy of the benchmark. Default: PINCHBENCH_ROOT or QWENCLAWBENCH_ROOT, else the cache."


class PinchBenchOptions(OnlineAgentOptions):
    bench_root: Annotated[Path | None, Flag("DIR", _ROOT_HELP, ("run", "list", "grade", "prepare"))] = None
