"""Pack a folder as bytes, to go between machines that share no disk. No link in it is followed, at either end."""

import os
import stat
from pathlib import Path, PurePosixPath

from ...core import folders

# Each entry has a name, its mode, and a file's content or a link's target.
Archive = list[tuple[str, int, bytes]]


def pack(root: Path) -> Archive:
    entries = []
    for name, info in folders.walk_entries(root):
        if stat.S_ISLNK(info.st_mode):
            entries.append((name, info.st_mode, os.fsencode(os.readlink(root / name))))
        elif stat.S_ISREG(info.st_mode) or stat.S_ISDIR(info.st_mode):
            entries.append((name, info.st_mode, (root / name).read_bytes() if stat.S_ISREG(info.st_mode) else b""))
    return entries


def unpack(entries: Archive, root: Path) -> None:
    """Unpack into a new folder. Each name has to lie in a folder that the archive itself has made."""
    root.mkdir(parents=True)
    made = {PurePosixPath()}
    for name, mode, data in entries:
        place, path = PurePosixPath(name), root / name
        if place.parent not in made or place.name in ("", ".."):
            raise ValueError(name)
        if stat.S_ISDIR(mode):
            path.mkdir(mode & 0o755 | 0o700)
            made.add(place)
        elif stat.S_ISLNK(mode):
            path.symlink_to(os.fsdecode(data))
        else:
            with path.open("xb") as file:
                file.write(data)
            path.chmod(mode & 0o755 | 0o600)
