"""A copy sees the whole machine, and can write only to its own home."""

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

_OPTIONS = (
    *("--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--unshare-ipc", "--proc", "/proc"),
    *("--cap-drop", "ALL", "--die-with-parent"),
)
# Programs expect to write to the first. The second has the sockets of services that would write for them.
_REPLACED = ("/tmp", "/run")
_NAMED = re.compile(r"""(?<![\w.-])(/tmp/[^/\s"':;,]+|/run/[^\s"':;,]+)""")


@functools.cache
def _bubblewrap() -> str | None:
    found = shutil.which("bwrap")
    works = found and not subprocess.run([found, *_OPTIONS, "/bin/sh", "-c", ":"], capture_output=True).returncode
    _log.debug("bubblewrap %s", "works" if works else "is missing or does not work")
    return found if works else None


def is_possible(original: SourceSetup) -> bool:
    return bool(_bubblewrap()) and not installed_plugins.need_their_owner(original)


def refuse_unconfined(original: SourceSetup) -> None:
    if original.programs == "confined" and not is_possible(original) and (names := user_programs.names(original)):
        raise CopyUnconfined("copy_unconfined", programs=", ".join(names[:10]))


def confined(command: list[str], original: SourceSetup, home: Path, texts: Iterable[str]) -> list[str]:
    """`texts` are the copy's settings and variables. What they name in the two replaced folders can still be read."""
    refuse_unconfined(original)
    if original.programs == "unconfined" or not is_possible(original):
        return command
    needed = [*texts, *command, os.path.realpath("/etc/resolv.conf"), str(original.user.where.home)]
    named = {Path(found) for text in needed for found in _NAMED.findall(text)}
    named |= {Path(found) for path in named for found in _NAMED.findall(os.path.realpath(path))}
    shown = sorted(str(path) for path in named if os.path.isdir(path) or os.path.isfile(path))
    mounts = [word for folder in _REPLACED if os.path.isdir(folder) for word in ("--tmpfs", os.path.realpath(folder))]
    mounts += [word for path in shown for word in ("--ro-bind", path, path)]
    return [str(_bubblewrap()), *_OPTIONS, *mounts, "--bind", str(home), os.path.realpath(home), "--", *command]
