import subprocess
import sys
from pathlib import Path

from profiler.suites.agent.sandbox import bubblewrap


def test_hidden_folders_inside_one_that_is_shown_stay_hidden(tmp_path):
    (tmp_path / "packages" / "ours" / "tasks").mkdir(parents=True)
    (tmp_path / "packages" / "ours" / "tasks" / "answer").touch()
    hidden = [tmp_path / "packages" / "ours", tmp_path / "packages" / "ours" / "tasks"]
    box = bubblewrap.set_up_confinement(wanted=True, hidden=hidden).sandbox(network=False)
    listed = subprocess.run(
        box.command("/usr/bin/find", box.show(tmp_path / "packages", "/opt/p")), capture_output=True, text=True
    )
    assert (listed.stdout.split(), listed.stderr) == (["/opt/p", "/opt/p/ours"], "")


def test_a_python_that_lies_where_a_sandbox_has_its_own_folders_is_moved(monkeypatch):
    monkeypatch.setattr(bubblewrap, "_TAKEN", (str(Path(sys.base_prefix).resolve()),))
    box = bubblewrap.set_up_confinement(wanted=True).sandbox(network=False)
    ran = subprocess.run(
        box.command(box.python(), "-I", "-c", "import socket; print(socket.__file__)"), capture_output=True, text=True
    )
    assert ran.stdout.startswith(("/opt/python/lib", "/usr/")), ran.stderr
