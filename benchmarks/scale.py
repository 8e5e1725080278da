"""`history` over 200 and 2,000 sessions, and `trend` over 1,000 results.

python -m benchmarks.scale [VERSION]
"""

import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from profiler.core import paths, writing
from profiler.openclaw.releases import PINNED_VERSION
from tests.support import past_sessions
from tests.support.rig import CLAWPROF, Rig, running


def _answer_time_s(rig: Rig) -> float:
    """The gateway's health page is served by its event loop, so it waits out any stall."""
    began = time.monotonic()
    with closing(http.client.HTTPConnection("127.0.0.1", rig.gateway.port, timeout=600)) as connection:
        connection.request("GET", "/healthz")
        connection.getresponse().read()
    return time.monotonic() - began


def _history(version: str, sessions: int) -> float:
    settings = {"session": {"maintenance": {"mode": "warn"}}}
    with running(
        version, settings=lambda _: settings, furnish=partial(past_sessions.furnish, version=version, sessions=sessions)
    ) as rig:
        rig.json("doctor")  # Pairs.
        time.sleep(20)  # A gateway that has just started stalls by itself.
        began, peak, stall_s = time.monotonic(), 0, 0.0
        with rig.popen("history") as process, suppress(psutil.Error):
            while process.poll() is None:
                stall_s = max(stall_s, _answer_time_s(rig))
                peak = max(peak, psutil.Process(process.pid).memory_info().rss)
                time.sleep(0.05)
            seconds = time.monotonic() - began
            if f"sessions: {sessions:,} " not in (printed := "".join(process.communicate())):
                raise RuntimeError(printed)
    print(f"| {version} | {sessions:,} | {seconds:.1f} s | {peak / 1e6:.0f} MB | {stall_s:.2f} s |", flush=True)
    return seconds


def _trend() -> None:
    content = json.loads((paths.ROOT / "baselines" / f"example-simulated-{PINNED_VERSION}.json").read_bytes())
    with tempfile.TemporaryDirectory() as home:
        for number in range(1000):
            at = datetime.now(timezone.utc) - timedelta(hours=number)
            content["run"]["started_at"], content["model"]["name"] = at.isoformat(), f"local/m{number // 100}"
            writing.write_atomically(
                Path(home, "results", f"bench_{at:%Y%m%d_%H%M%S}.json"), writing.format_json(content)
            )
        times = []
        for _ in range(5):
            began = time.monotonic()
            subprocess.run(
                [*CLAWPROF, "trend"], env=os.environ | {"CLAWPROF_HOME": home}, capture_output=True, check=True
            )
            times.append(time.monotonic() - began)
    print(f"trend over 1,000 results of three rounds: {median(times):.2f} s")


def main(version: str = PINNED_VERSION) -> None:
    print("| Release | Sessions | Time | Peak memory | Longest stall |\n|---|--:|--:|--:|--:|")
    few, many = _history(version, 200), _history(version, 2000)
    print(f"Ten times the sessions took {many / few:.1f} times as long.")
    _trend()


if __name__ == "__main__":
    main(*sys.argv[1:])
