"""Where each of the user's paths lies in a copy's home, and the copying of what is needed there."""

import os
import re
import shutil
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ...core import writing
from ...core.errors import BadInput, os_reason
from .source_setup import SourceSetup

MAX_MB = 2000
MAX_FILES = 200_000
_MAX_DEPTH = 64
_MAX_TEXT_BYTES = 4 << 20
_LOGIN_FILE = re.compile(r"auth-profiles\.json.*|o?auth\.json|\.credentials\.json|openclaw(-agent)?\.sqlite.*")
_REFRESH_TOKEN = re.compile(rb'(?i)"refresh(_?token)?"\s*:\s*"[^"\s]{16,}"')

# The names to copy from a folder.
Choice = Callable[[Path], Iterable[str]]


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK) and path.suffix not in (".md", ".json")


def holds_login(path: Path) -> bool:
    with suppress(OSError, ValueError):
        if (
            path.suffix == ".json"
            and path.is_file()
            and path.stat().st_size <= _MAX_TEXT_BYTES
            and _REFRESH_TOKEN.search(path.read_bytes())
        ):
            return True
    return bool(_LOGIN_FILE.fullmatch(path.name))


def guarded(original: SourceSetup) -> list[Path]:
    """The state folder and the workspaces. One that is a whole home, or more, cannot be told from all else."""
    where = original.user.where
    places = dict.fromkeys([where.state, *original.workspaces, where.config])
    return [place for place in places if not real(where.home).is_relative_to(real(place))]


class PathMapping:
    """A path keeps its place under the home, so that it is as long in the prompt as the user's own."""

    def __init__(self, original: SourceSetup, home: Path) -> None:
        where = original.user.where
        self._home, self._state, self._users_home = home, real(where.state), real(where.home)
        self._release = original.installation.script.parent
        places = guarded(original)
        self.roots = [real(place) for place in places]
        spellings = {str(spelling) for place in places for spelling in (place, real(place))}
        longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) or "(?!)"
        self._mention = re.compile(rf"""(?:{longest_first})(?![\w-]|\.\w)(?P<rest>/[^\s"'`:;,]*)?""")
        self._done: set[tuple[Path, Choice]] = set()
        self._bytes = 0

    def is_guarded(self, path: Path) -> bool:
        return any(known.is_relative_to(root) for known in (_located(path), real(path)) for root in self.roots)

    def place(self, path: Path) -> Path:
        path = _located(path) if real(path) not in self.roots else real(path)
        for root, target in ((self._state, self._home / ".openclaw"), (self._users_home, self._home)):
            if path.is_relative_to(root):
                return target / path.relative_to(root)
        return self._home / "outside" / path.relative_to(path.anchor)

    def redirected(self, text: str, found: Callable[[Path], object] = str) -> str:
        """With each guarded path in it turned to the copy's. `found` is told of them."""

        def moved(mention: re.Match[str]) -> str:
            found(Path(mention[0]))
            rest = mention["rest"] or ""
            return str(self.place(Path(mention[0].removesuffix(rest)))) + rest

        return self._mention.sub(moved, text)

    def bring(self, path: Path, choose: Choice = os.listdir, depth: int = 0) -> None:
        """A file, or a folder with what is chosen in it. A link is made to lead to a copy of its target."""
        path = _located(path)
        if (path, choose) in self._done or depth > _MAX_DEPTH or not os.access(path, os.R_OK):
            return
        self._done.add((path, choose))
        target, info = self.place(path), path.lstat()
        self._bytes += info.st_size
        if len(self._done) > MAX_FILES or self._bytes > MAX_MB << 20:
            raise BadInput("copy_too_large", path=path, files=f"{MAX_FILES:,}", size=f"{MAX_MB:,}")
        try:
            names = sorted(choose(path)) if stat.S_ISDIR(info.st_mode) else []
        except OSError as error:
            raise BadInput("file_unreadable", path=path, reason=os_reason(error)) from None
        with writing.writing_to(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            if stat.S_ISLNK(info.st_mode):
                self._link(path, target, choose, depth)
            elif stat.S_ISDIR(info.st_mode):
                target.mkdir(exist_ok=True)
            elif stat.S_ISREG(info.st_mode) and not os.path.lexists(target):
                self._file(path, target, info)
        for name in names:
            self.bring(path / name, choose, depth + 1)

    def bring_file(self, path: Path) -> None:
        """A setting's file, such as a key or a certificate. A folder of data, or a large file, starts empty."""
        if os.path.isfile(path) and path.stat().st_size <= _MAX_TEXT_BYTES:
            self.bring(path)

    def _link(self, path: Path, target: Path, choose: Choice, depth: int) -> None:
        source = real(path)
        if path.parts[-2:] == ("node_modules", "openclaw"):  # A plugin's way to the release that runs it.
            leads_to = self._release
        elif is_program(source) and not self.is_guarded(source):
            leads_to = source
        else:
            self.bring(source, choose, depth + 1)
            leads_to = self.place(source)
        if not os.path.lexists(target) and leads_to != target:
            target.symlink_to(leads_to)

    def _file(self, path: Path, target: Path, info: os.stat_result) -> None:
        package = "node_modules" in path.parts
        if not package and holds_login(path):
            return
        if not package and path.suffix in (".md", ".json") and info.st_size <= _MAX_TEXT_BYTES:
            # A prompt that tells the agent where to keep its notes must not lead it to the real ones.
            target.write_bytes(os.fsencode(self.redirected(os.fsdecode(path.read_bytes()))))
        else:
            shutil.copyfile(path, target)
        target.chmod(info.st_mode & 0o100 | 0o600)


def _located(path: Path) -> Path:
    """With every link resolved but the last."""
    return real(path) if path.name == ".." else real(path.parent) / path.name
