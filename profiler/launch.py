"""Start clawprof from the skill's folder, under whatever Python the caller has.

This file has to run on Python 3.7, so that it can hand over to the right one.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import NoReturn

from .openclaw.agent_shell import is_in_agent_sandbox

_ROOT = Path(__file__).resolve().parents[1]
_SWITCHED = "CLAWPROF_SWITCHED"


def _find_environment() -> Path | None:
    """Find the environment that install.sh made, or the one that this package is installed in."""
    if (_ROOT / ".venv" / "clawprof-installed").exists():
        return _ROOT / ".venv"
    parents = list(_ROOT.parents)[:4] if _ROOT.parent.name in ("site-packages", "dist-packages") else []
    return next((folder for folder in parents if (folder / "bin" / "clawprof").exists()), None)


def _exit_not_installed(arguments: list[str]) -> NoReturn:
    message = f'clawprof is not installed yet. Run: bash "{_ROOT / "install.sh"}"'
    say = "Ask the user whether you may run that command, then start again."
    if is_in_agent_sandbox():  # Installing would not help.
        texts = json.loads((_ROOT / "templates" / "text" / "problems.json").read_bytes())
        message = texts["problem.in_agent_sandbox"][1 if "zh" in arguments else 0]
        say = "Show this error to the user and stop."
    if {"start", "next"} & set(arguments[:2]) or {"--json", "--detach"} & set(arguments):
        print(json.dumps({"error": message, "say": say}))
    print(message, file=sys.stderr)
    sys.exit(3)


def main(*command: str) -> None:
    environment = _find_environment()
    arguments = [*command, *sys.argv[1:]]
    switched = os.environ.pop(_SWITCHED, None)
    if environment and not switched and Path(sys.prefix).resolve() != environment.resolve():
        python, script = environment / "bin" / "python", environment / "bin" / "clawprof"
        if python.exists() and environment.name != ".local":  # The Python in ~/.local may be an unrelated one.
            os.execve(python, [str(python), *sys.argv], {**os.environ, _SWITCHED: "1"})
        if environment != _ROOT / ".venv":  # After `pip install --user`, only the script knows which Python it was.
            os.execv(script, [str(script), *arguments])
    if sys.version_info < (3, 10):  # noqa: UP036
        _exit_not_installed(arguments)
    try:
        from .cli.main import main as run

        run(arguments)
    except ModuleNotFoundError:
        if environment:
            raise
        _exit_not_installed(arguments)
