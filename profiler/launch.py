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
# These are where install.sh makes the environment: in a container's volume, or else in the user's home.
_ENVIRONMENTS = ("~/.openclaw/clawprof/env", "~/.local/share/clawprof/env")
_PROGRAMS, _SUFFIX = ("Scripts", ".exe") if sys.platform == "win32" else ("bin", "")


def _find_package_environment() -> Path | None:
    parents = list(_ROOT.parents)[:4] if _ROOT.parent.name in ("site-packages", "dist-packages") else []
    return next((folder for folder in parents if (folder / _PROGRAMS / f"clawprof{_SUFFIX}").exists()), None)


def _find_own_environment() -> Path | None:
    """Find an environment that install.sh made. The one that is running comes first, and that of the tests last."""
    places = [*(Path(os.path.expanduser(place)) for place in _ENVIRONMENTS), _ROOT / ".venv"]
    made = [place for place in places if (place / "clawprof-installed").exists()]
    return next((place for place in made if _is_running_in(place)), made[0] if made else None)


def _is_running_in(environment: Path) -> bool:
    return Path(sys.prefix).resolve() == environment.resolve()


def _hand_over(program: Path, arguments: list[str]) -> NoReturn:
    command, env = [str(program), *arguments], {**os.environ, _SWITCHED: "1"}
    if sys.platform == "win32":  # There, `exec` returns to the caller at once.
        import subprocess

        sys.exit(subprocess.call(command, env=env))
    os.execve(program, command, env)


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
    package = _find_package_environment()
    environment = package or _find_own_environment()
    arguments = [*command, *sys.argv[1:]]
    switched = os.environ.pop(_SWITCHED, None)
    if environment and not switched and not _is_running_in(environment):
        python = environment / _PROGRAMS / f"python{_SUFFIX}"
        if python.exists() and environment.name != ".local":  # The Python in ~/.local may be an unrelated one.
            _hand_over(python, sys.argv)
        if package:  # After `pip install --user`, only the script knows which Python it was.
            _hand_over(package / _PROGRAMS / f"clawprof{_SUFFIX}", arguments)
    if sys.version_info < (3, 10):  # noqa: UP036
        _exit_not_installed(arguments)
    if environment and _is_running_in(environment):
        # A registry refuses to update a skill to whose folder anything was added, so bytecode is kept elsewhere.
        if not package and environment != _ROOT / ".venv":
            sys.pycache_prefix = str(environment / "bytecode")
        sys.dont_write_bytecode = bool(sys.flags.dont_write_bytecode)
    try:
        from .cli.main import main as run

        run(arguments)
    except ModuleNotFoundError:  # An update may have brought a new dependency.
        if package:
            raise
        _exit_not_installed(arguments)
