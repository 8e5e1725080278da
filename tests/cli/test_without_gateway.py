import socket

import pytest

from profiler.openclaw.gateway.private_gateway import find_free_port
from profiler.simulator.server import Simulator
from tests.support.samples import ROOT, write


def configure(port):
    write(".openclaw/openclaw.json", {"gateway": {"port": port, "auth": {"token": "hunter2"}}})


@pytest.mark.parametrize("command", ["run", "doctor", "start"])
def test_no_gateway(clawprof, command):
    configure(port := find_free_port())
    done = clawprof(command, "--json")
    assert done.code == 3
    assert f"127.0.0.1:{port}" in done.json["error"]
    assert "openclaw gateway start" in done.json["error"]
    assert "hunter2" not in done.out + done.err


def test_another_server_on_the_port(clawprof):
    with Simulator() as other:
        configure(int(other.url.rpartition(":")[2]))
        assert "does not answer as an OpenClaw gateway" in clawprof("doctor").err


def test_run_under_exec_does_not_even_connect(clawprof, monkeypatch):
    monkeypatch.setenv("OPENCLAW_SHELL", "exec")
    with socket.create_server(("127.0.0.1", 0)) as gateway:
        configure(gateway.getsockname()[1])
        done = clawprof("run")
        gateway.setblocking(False)
        with pytest.raises(BlockingIOError):
            gateway.accept()
    assert (done.code, "openclaw-benchmark skill" in done.err) == (2, True)


@pytest.mark.parametrize("command", ["run", "start"])
def test_an_unwritable_results_folder_is_found_first(clawprof, command):
    configure(find_free_port())
    write("bench", "a file where the folder should be")
    done = clawprof(command, "--json")
    assert (done.code, "Cannot write" in done.json["error"]) == (2, True)


def test_next_without_start(clawprof):
    done = clawprof("next")
    assert (done.code, set(done.json)) == (2, {"error", "say"})


def test_the_skill_is_linked_and_unlinked_without_touching_anything_else(clawprof, tmp_path):
    link = tmp_path / ".openclaw" / "skills" / "openclaw-benchmark"
    assert [clawprof("skill", "install").code, clawprof("skill", "install").code, link.resolve()] == [0, 0, ROOT]
    assert [clawprof("skill", "remove").code, clawprof("skill", "remove").code, link.exists()] == [0, 0, False]
    mine = write(link / "SKILL.md", "the user's own")
    assert [clawprof("skill", "install").code, clawprof("skill", "remove").code, mine.exists()] == [2, 2, True]
