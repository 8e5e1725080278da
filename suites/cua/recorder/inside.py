"""Runs one script inside the desktop that `desktop.build_command` sets up."""

import importlib
import json
import sys

from . import desktop
from .recording import Recording


def main(module: str, script: str, route: str) -> None:
    app = importlib.import_module(f"recorder.apps.{module}").APP
    recording = Recording(module.rpartition(".")[2], app, script, int(route))
    desktop.start(recording.size)
    (desktop.OUT / "images").mkdir()
    try:
        app.scripts[script][0](recording)
    except Exception:
        recording.save_debug_snapshot("failure")
        raise
    (desktop.OUT / "recording.json").write_text(json.dumps({"items": recording.items, "routes": recording.routes}))


if __name__ == "__main__":
    main(*sys.argv[1:])
