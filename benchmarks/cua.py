"""The computer-use suite's own speed and memory, and what idle models score on our set.

python -m benchmarks.cua [FILE_OF_LABELLED_REPLIES_IN_THOUSANDTHS]
"""

import json
import os
import subprocess
import sys
import time
from statistics import median

from profiler.core.json_access import Json
from profiler.simulator.chat import Reply, Script
from tests.support.cua_rig import Oracle, centre, items_of, many_screens, peak_mb
from tests.support.rig import CLAWPROF
from tests.support.suite_rig import SuiteRig, user


def _timed(rig: SuiteRig, *arguments: object) -> tuple[Json, float]:
    began = time.perf_counter()
    report = json.loads(rig.cli("suite", *arguments, "--json").stdout)
    return report, time.perf_counter() - began


def _peak_mb(rig: SuiteRig, count: int) -> float:
    command = [*CLAWPROF, "suite", "run", "cua", "--dataset", str(many_screens(rig.home / str(count), count))]
    return peak_mb(subprocess.Popen(command, env=rig.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))


def main(replies: str | None = None) -> None:
    scripts: dict[str, Script] = {"perfect": Oracle(items_of()), "centre": centre, "silent": lambda _: Reply("")}
    with user() as rig:
        if replies:
            arguments = "grade", "cua", "--replies", os.path.abspath(replies), "--space", "0-1000"
            reports, times = zip(*(_timed(rig, *arguments) for _ in range(5)), strict=True)
            print(f"replies: {reports[0]['right']} of {reports[0]['replies']}, median {median(times):.2f} s")
        for name, script in scripts.items():
            rig.model.behaviour.script = script
            report, seconds = _timed(rig, "run", "cua")
            print(
                f"{name}: {report['score']} in {seconds:.1f} s",
                {kind: part["score"] for kind, part in report["kinds"].items()},
            )
        for count in (30, 300, 1500):
            print(f"{count} screenshots: peak {_peak_mb(rig, count):.0f} MB")
            rig.model.served.clear()


if __name__ == "__main__":
    main(*sys.argv[1:])
