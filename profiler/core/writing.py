"""Write files so that a failure leaves either the whole file or nothing."""

import errno
import json
import logging
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import WriteFailed, describe_os_error

_log = logging.getLogger(__name__)

Content = str | bytes | Iterable[bytes]


@contextmanager
def report_write_errors(path: Path) -> Iterator[None]:
    """Report an operating-system error inside the block as a failure to write `path`."""
    try:
        yield
    except OSError as error:
        key = "disk_full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "unwritable"
        raise WriteFailed(key, path=path, reason=describe_os_error(error)) from error


def check_free_space(folder: Path, needed_mb: int) -> None:
    """Refuse a nearly full disk before starting a program that would explain it less well."""
    with report_write_errors(folder):
        free_mb = shutil.disk_usage(folder).free >> 20
    if free_mb < needed_mb:
        raise WriteFailed("disk_short", path=folder, free=free_mb, needed=needed_mb)


def _encode_chunks(content: Content) -> Iterable[bytes]:
    """Encode `content`. A model can send half a surrogate pair, which UTF-8 cannot hold, so that becomes "?"."""
    if isinstance(content, str):
        return [content.encode(errors="replace")]
    return [content] if isinstance(content, bytes) else content


@contextmanager
def _write_draft(path: Path, content: Content, mode: int) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".clawprof-{secrets.token_hex(6)}.tmp")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.writelines(_encode_chunks(content))
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def _replace(draft: Path, target: Path) -> None:
    """Windows refuses to replace a file while another process reads it, as `next` does with a job's state."""
    for _ in range(50 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(0.02)
    draft.replace(target)


def write_atomically(path: Path, content: Content, *, private: bool = False) -> None:
    """Write `path`, through a symbolic link if it is one."""
    _log.debug("Writing %s", path)
    with report_write_errors(path):
        if path.exists() and not path.is_file():  # Renaming over /dev/null or a pipe would destroy it.
            path.write_bytes(b"".join(_encode_chunks(content)))
            return
        target = path.resolve()
        with _write_draft(target, content, 0o600 if private else 0o666) as draft:
            _replace(draft, target)


def write_if_new(path: Path, content: str | bytes, *, private: bool = False) -> bool:
    """Write `path` only if it is new, and say whether it was."""
    _log.debug("Creating %s", path)
    with report_write_errors(path), _write_draft(path, content, 0o600 if private else 0o666) as draft:
        try:
            os.link(draft, path)
        except FileExistsError:
            return False
        except OSError:  # FAT and some network folders have no hard links.
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                return False
            draft.replace(path)
    return True


def check_writable(folder: Path) -> None:
    """Write a test file, because macOS can bar a service from a folder whose permissions allow it."""
    with report_write_errors(folder), _write_draft(folder / "probe", "probe", 0o600):
        pass


def format_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False) + "\n"
