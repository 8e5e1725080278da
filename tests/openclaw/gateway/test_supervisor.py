"""With a shell in the gateway's place."""

from pathlib import Path

import psutil

from profiler.openclaw.gateway.private_gateway import PrivateGateway, create_temporary_home
from profiler.openclaw.gateway.provision import Installation
from tests.end_to_end.conftest import wait_for


def test_what_a_dead_gateway_had_started_is_ended_too(tmp_path):
    nothing = Installation("2026.9.6", Path("node"), Path("openclaw.mjs"))
    with create_temporary_home(parent=tmp_path) as home, PrivateGateway(nothing, {}, home) as gateway:
        gateway.launch(["/bin/sh", "-c", "sleep 600 & echo $! > draft; mv draft child"])
        wait_for((home / "child").exists)
        orphan = psutil.Process(int((home / "child").read_text()))
        wait_for(lambda: not (gateway.process and gateway.process.is_running()))
        assert orphan.is_running()
    wait_for(lambda: not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE, 10)
    assert not home.exists()
