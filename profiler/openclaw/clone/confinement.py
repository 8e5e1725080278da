"""Run a copy under bubblewrap, so that it can read the whole machine but write only to its own home."""

import functools
import logging
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from ..errors import CopyUnconfined
from . import installed_plugins, user_programs
from .source_setup import SourceSetup

_log = logging.getLogger(__name__)

_BWRAP_OPTIONS = (
    *("--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--unshare-ipc", "--proc", "/proc"),
    *("--cap-drop", "ALL", "--die-with-parent"),
    "--new-session",  # The Codex plugin refuses to run in a process group whose leader it cannot see.
)
# These are replaced by empty folders. Programs expect to write to /tmp, and /run has the sockets of services that would
# write on their behalf.
_TMPFS_FOLDERS = ("/tmp", "/run")
_TMPFS_PATH = re.compile(r"""(?<![\w.-])(/tmp/[^/\s"':;,]+|/run/[^\s"':;,]+)""")


@functools.cache
def _find_working_bubblewrap() -> str | None:
    found = shutil.which("bwrap")
    works = found and not subprocess.run([found, *_BWRAP_OPTIONS, "/bin/sh", "-c", ":"], capture_output=True).returncode
    _log.debug("bubblewrap %s", "works" if works else "is missing or does not work")
    return found if works else None


def can_confine(setup: SourceSetup) -> bool:
    return bool(_find_working_bubblewrap()) and not installed_plugins.has_root_owned_plugin(setup)


def require_confinement(setup: SourceSetup) -> None:
    if setup.programs == "confined" and not can_confine(setup) and (names := user_programs.find_program_names(setup)):
        raise CopyUnconfined("copy_unconfined", programs=", ".join(names[:10]))


def wrap_command(command: list[str], setup: SourceSetup, home: Path, texts: Iterable[str]) -> list[str]:
    """Wrap `command` in bubblewrap. Paths in /tmp and /run that `texts` (settings and variables) name stay readable."""
    require_confinement(setup)
    if setup.programs == "unconfined" or not can_confine(setup):
        return command
    needed = [*texts, *command, os.path.realpath("/etc/resolv.conf"), str(setup.user_config.locations.home)]
    named = {Path(found) for text in needed for found in _TMPFS_PATH.findall(text)}
    named |= {Path(found) for path in named for found in _TMPFS_PATH.findall(os.path.realpath(path))}
    readable = sorted(str(path) for path in named if os.path.isdir(path) or os.path.isfile(path))
    mounts = [
        word for folder in _TMPFS_FOLDERS if os.path.isdir(folder) for word in ("--tmpfs", os.path.realpath(folder))
    ]
    mounts += [word for path in readable for word in ("--ro-bind", path, path)]
    mounts += ["--bind", str(home), os.path.realpath(home)]
    return [str(_find_working_bubblewrap()), *_BWRAP_OPTIONS, *mounts, "--", *command]
