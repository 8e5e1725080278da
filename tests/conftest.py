import json
import os
from dataclasses import dataclass

import pytest

from profiler.cli.main import main

pytest_plugins = ["tests.browser"]


@pytest.fixture(autouse=True)
def own_home(request, tmp_path, monkeypatch):
    """No test sees the real home. Those that download keep the real cache."""
    if request.node.get_closest_marker("gateway") or request.node.get_closest_marker("install"):
        return
    for name in list(os.environ):
        if name.startswith(("OPENCLAW_", "CLAWPROF_", "LC_", "XDG_")) or name in ("FORCE_COLOR", "COLUMNS"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("CLAWPROF_HOME", str(tmp_path / "bench"))
    monkeypatch.chdir(tmp_path)


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def clawprof(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Done(ended.value.code, *capsys.readouterr())

    return run
