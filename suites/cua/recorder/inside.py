"""Runs one script, on the desktop that `desktop.command` makes."""

import importlib
import json
import sys

from . import desktop
from .take import Take


def main(module: str, script: str, route: str) -> None:
    app = importlib.import_module(f"recorder.apps.{module}").APP
    take = Take(module, app, script, int(route))
    desktop.start(take.size)
    (desktop.OUT / "images").mkdir()
    try:
        app.scripts[script][0](take)
    except Exception:
        take.look("failure")
        raise
    (desktop.OUT / "take.json").write_text(json.dumps({"items": take.items, "routes": take.routes}))


if __name__ == "__main__":
    main(*sys.argv[1:])
