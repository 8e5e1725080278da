import asyncio
from dataclasses import replace

import pytest

from profiler.suites.agent.sandbox import bubblewrap
from profiler.suites.agent.sandbox.resource_limits import ResourceLimits, watch_resources

SMALL = ResourceLimits(memory_bytes=100 << 20, processes=20, cpu_s=60, disk_bytes=20 << 20)


@pytest.mark.parametrize(
    ("command", "limits", "expected"),
    [
        ("sleep 0.5", SMALL, []),
        ("while :; do :; done & while :; do :; done", replace(SMALL, cpu_s=1), ["cpu"]),
        ("while :; do timeout 0.1 sh -c 'while :; do :; done'; done", replace(SMALL, cpu_s=0.5), ["cpu"]),
        ("for n in $(seq 40); do setsid sleep 60 & done; sleep 60", SMALL, ["processes"]),
        ("head -c 150M /dev/zero > /dev/shm/f; sleep 60", SMALL, ["memory"]),
        ("exec 3> /tmp/f; rm /tmp/f; head -c 30M /dev/zero >&3; sleep 60", SMALL, ["disk"]),
        ("cd /tmp; seq 6000 | xargs touch; sleep 60", SMALL, ["disk"]),
    ],
)
def test_a_sandbox_is_ended_at_a_limit(tmp_path, command, limits, expected):
    async def run():
        box = bubblewrap.set_up_confinement(wanted=True).sandbox(network=False)
        box.show(tmp_path, "/tmp", writable=True)
        process = await asyncio.create_subprocess_exec(*box.command("/bin/bash", "-c", command))
        async with watch_resources(process.pid, [tmp_path], limits, exceeded.append):
            return await asyncio.wait_for(process.wait(), 40)

    exceeded = []
    code = asyncio.run(run())
    assert (exceeded, code != 0) == (expected, bool(expected))
