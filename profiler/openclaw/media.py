"""Put a file where OpenClaw will attach it to a reply, and write the line that asks for that."""

import os
import secrets
import stat
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from ..core import writing
from ..core.errors import WriteFailed

_PREFERRED = Path("/tmp/openclaw")
_KEEP_S = 86_400  # OpenClaw takes its own copy when it sends the reply.


def _is_own(folder: Path) -> bool:
    """Create the folder if it is missing, and say whether this user alone can change it."""
    with suppress(OSError):
        folder.mkdir(0o700, exist_ok=True)
        info = folder.lstat()
        return stat.S_ISDIR(info.st_mode) and info.st_uid == os.getuid() and not info.st_mode & 0o022
    return False


def _find_temp_root() -> Path:
    """This is the one folder from which OpenClaw sends HTML, and it sends from there under every file policy."""
    if sys.platform == "win32":
        return Path(tempfile.gettempdir(), "openclaw")
    second = Path(tempfile.gettempdir(), f"openclaw-{os.getuid()}")
    if root := next(filter(_is_own, (_PREFERRED, second)), None):
        return root
    raise WriteFailed("no_media_folder", path=second)


def stage(content: bytes, name: str) -> Path:
    folder = _find_temp_root() / "clawprof"
    for old in folder.glob("*"):
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > _KEEP_S:
                old.unlink()
    path = folder / f"{Path(name).stem}-{secrets.token_hex(3)}{Path(name).suffix}"
    writing.write_atomically(path, content, private=True)
    return path


def format_directive(path: Path) -> str:
    """The reply has to have this on a line of its own."""
    return f'MEDIA:"{path}"' if " " in str(path) else f"MEDIA:{path}"
