"""`history` over 200 to 20,000 sessions, before and after they are indexed, and `trend` over 1,000 results.

python -m benchmarks.scale [VERSION [SESSIONS...]]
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


def _time_command(rig: Rig, expected: str, *arguments: str) -> tuple[float, float, float]:
    """Return the command's seconds and peak megabytes, and the gateway's longest stall meanwhile."""
    began, peak, stall_s = time.monotonic(), 0, 0.0
    with rig.popen(*arguments) as process:
        while process.poll() is None:
            stall_s = max(stall_s, _answer_time_s(rig))
            with suppress(psutil.Error):
                peak = max(peak, psutil.Process(process.pid).memory_info().rss)
            time.sleep(0.05)
        seconds = time.monotonic() - began
        if expected not in (printed := "".join(process.communicate())) or process.returncode:
            raise RuntimeError(printed)
    return seconds, peak / 1e6, stall_s


def _history(version: str, sessions: int) -> None:
    settings = {"session": {"maintenance": {"mode": "warn"}}}
    with running(
        version, settings=lambda _: settings, furnish=partial(past_sessions.furnish, version=version, sessions=sessions)
    ) as rig:
        rig.json("doctor")  # Pairs.
        time.sleep(20)  # A gateway that has just started stalls by itself.
        first, later = _time_command(rig, f"sessions: {sessions:,} ", "history"), []
        for _ in range(3):
            rig.chat("Hello.", "agent:main:main")
            time.sleep(5)
            later.append(_time_command(rig, f"sessions: {sessions + 1:,} ", "history"))
        turn_s, _, _ = _time_command(rig, "took", "turn")
        (index,) = rig.gateway.home.glob(".local/state/clawprof/usage/*.sqlite")
        cells = [f"{seconds:.1f} s" for seconds in (first[0], median(run[0] for run in later), turn_s)]
        cells += [f"{max(run[1] for run in (first, *later)):.0f} MB", f"{index.stat().st_size / 1e6:.1f} MB"]
        print(f"| {version} | {sessions:,} | {' | '.join(cells)} | {max(run[2] for run in (first, *later)):.2f} s |")


def _trend() -> None:
    content = json.loads((paths.ROOT / "tests" / "fixtures" / "three-rounds-simulated.json").read_bytes())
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


def main(version: str = PINNED_VERSION, *sizes: str) -> None:
    print("| Release | Sessions | First `history` | Later ones | `turn` | Peak memory | Index | Longest stall |")
    for sessions in sizes or (200, 2000, 20_000):
        _history(version, int(sessions))
    _trend()


if __name__ == "__main__":
    main(*sys.argv[1:])
