"""Make, lock, copy and empty folders. An agent may have changed them, so no link is ever followed."""

import logging
import os
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from . import writing
from .errors import ClawprofError

_log = logging.getLogger(__name__)

MAX_KEPT_BYTES = 256 << 20
MAX_KEPT_FILES = 20_000
_MAX_DEPTH = 64
_LOCK, _OWNED = ".lock", ".owned"
# Packages that an agent installed can be fetched again, and are the first to be left out.
_PACKAGE_FOLDERS = {"node_modules", ".venv", "venv", "site-packages", "__pycache__"}


def _unlock_and_list(folder: str) -> list[os.DirEntry[str]]:
    os.chmod(folder, 0o700)
    return sorted(os.scandir(folder), key=lambda entry: entry.name)


def walk_entries(root: Path, skip: Callable[[str], bool] = lambda _: False) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the name, relative to `root`, and the status of each entry. Those near the top come first."""
    queues: tuple[list[str], list[str]] = ([""], [])
    for queue in queues:
        for folder in queue:
            with suppress(OSError), os.scandir(root / folder) as found:
                for entry in sorted((entry for entry in found if not skip(entry.name)), key=lambda entry: entry.name):
                    name, info = os.path.join(folder, entry.name), entry.stat(follow_symlinks=False)
                    yield name, info
                    if stat.S_ISDIR(info.st_mode) and name.count(os.sep) < _MAX_DEPTH:
                        (queues[1] if entry.name in _PACKAGE_FOLDERS else queue).append(name)


def copy_tree(source: Path, target: Path, change: Callable[[bytes], bytes] = bytes) -> int:
    """Copy files, folders and links within the size limits, and return how many were left out."""
    target.mkdir(parents=True, exist_ok=True)
    source.chmod(0o700)
    bytes_left, left_out = MAX_KEPT_BYTES, 0
    for count, (name, info) in enumerate(walk_entries(source), 1):
        regular = stat.S_ISREG(info.st_mode)
        if count > MAX_KEPT_FILES or (regular and info.st_size > bytes_left) or len(os.fsencode(target / name)) > 1000:
            left_out += 1
        elif stat.S_ISLNK(info.st_mode):
            (target / name).symlink_to(os.readlink(source / name))
        elif regular or stat.S_ISDIR(info.st_mode):
            mode = info.st_mode & 0o755 | (0o600 if regular else 0o700)
            if info.st_mode & 0o500 != mode & 0o500:
                (source / name).chmod(mode)
            if regular:
                bytes_left -= info.st_size
                (target / name).write_bytes(change((source / name).read_bytes()))
                (target / name).chmod(mode)
                os.utime(target / name, ns=(info.st_atime_ns, info.st_mtime_ns))  # A grader may take the newest file.
            else:
                (target / name).mkdir(mode, exist_ok=True)
    return left_out


def delete_contents(root: Path) -> None:
    """Delete everything in `root`, whatever its permissions or depth. `root` stays, since a sandbox may mount it."""
    while found := _unlock_and_list(str(root)):
        for entry in found:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
                continue
            for child in _unlock_and_list(entry.path):
                if child.is_dir(follow_symlinks=False):  # It moves to the top, so that no path grows too long.
                    os.chmod(child.path, 0o700)
                    os.rename(child.path, root / os.urandom(8).hex())
                else:
                    os.unlink(child.path)
            os.rmdir(entry.path)


def delete_tree(root: Path) -> None:
    _log.debug("Removing %s", root)
    with suppress(OSError):
        delete_contents(root)
        root.rmdir()


@contextmanager
def acquire_lock(lock: Path, otherwise: ClawprofError) -> Iterator[None]:
    """Lock the file `lock`, or raise `otherwise` if another process has it. The lock ends when this process does."""
    writing.check_writable(lock.parent)
    try:
        acquired = FileLock(lock, timeout=0).acquire()
    except Timeout:
        raise otherwise from None
    with acquired:
        yield


@contextmanager
def make_temporary_folder(
    prefix: str, parent: Path | None = None, first: Callable[[Path], object] | None = None
) -> Iterator[Path]:
    """Make a temporary folder that only this user can read.

    Folders with the same prefix that a killed process left are removed too, after `first` has been called with each.
    """
    parent = parent or Path(tempfile.gettempdir())
    for old in parent.glob(f"{prefix}*"):
        with suppress(OSError):
            info = old.lstat()
            # The owner of a new one may be about to lock it.
            had_owner = (old / _OWNED).exists() or time.time() - info.st_mtime > 60
            if stat.S_ISDIR(info.st_mode) and (sys.platform == "win32" or info.st_uid == os.getuid()) and had_owner:
                with FileLock(old / _LOCK, timeout=0):
                    if first:
                        first(old)
                    delete_tree(old)
    with ExitStack() as stack:
        with writing.report_write_errors(parent):
            parent.mkdir(parents=True, exist_ok=True)
            folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).resolve()
            stack.callback(delete_tree, folder)
            stack.enter_context(FileLock(folder / _LOCK))
            (folder / _OWNED).touch()
        _log.debug("Made the temporary folder %s", folder)
        yield folder
