"""Map the user's paths into a copy's home, and copy the files that are needed there."""

import os
import re
import shutil
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ...core import writing
from ...core.errors import BadInput, describe_os_error
from .source_setup import SourceSetup

MAX_MB = 2000
MAX_FILES = 200_000
_MAX_DEPTH = 64
_MAX_TEXT_BYTES = 4 << 20
_LOGIN_FILE = re.compile(r"auth-profiles\.json.*|o?auth\.json|\.credentials\.json|openclaw(-agent)?\.sqlite.*")
_REFRESH_TOKEN = re.compile(rb'(?i)"refresh(_?token)?"\s*:\s*"[^"\s]{16,}"')

# Returns the names to copy from a folder.
EntrySelector = Callable[[Path], Iterable[str]]


def resolve_links(path: Path) -> Path:
    return Path(os.path.realpath(path))


def is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK) and path.suffix not in (".md", ".json")


def contains_login(path: Path) -> bool:
    with suppress(OSError, ValueError):
        if (
            path.suffix == ".json"
            and path.is_file()
            and path.stat().st_size <= _MAX_TEXT_BYTES
            and _REFRESH_TOKEN.search(path.read_bytes())
        ):
            return True
    return bool(_LOGIN_FILE.fullmatch(path.name))


def list_protected_paths(setup: SourceSetup) -> list[Path]:
    """List the state folder, workspaces and config file, except any that is so wide that it holds the whole home."""
    locations = setup.user_config.locations
    places = dict.fromkeys([locations.state, *setup.workspaces, locations.config])
    return [place for place in places if not resolve_links(locations.home).is_relative_to(resolve_links(place))]


def _abbreviate(path: Path, home: Path) -> Path:
    return "~" / path.relative_to(home) if path.is_relative_to(home) else path


def restore_paths(text: str, setup: SourceSetup, home: Path) -> str:
    """Undo `PathMapping.map_path` for each path in `text`. OpenClaw writes some of them with a tilde."""
    locations = setup.user_config.locations
    originals = {"/.openclaw": str(locations.state), "/outside": "", None: str(locations.home)}
    text = text.replace("~/outside/", "/").replace("~/.openclaw/", f"{_abbreviate(locations.state, locations.home)}/")
    return re.sub(rf"{re.escape(str(home))}(/\.openclaw\b|/outside\b)?", lambda found: originals[found[1]], text)


class PathMapping:
    """Keeps each path's position under the home, so that it is as long in the prompt as the user's own."""

    def __init__(self, setup: SourceSetup, home: Path) -> None:
        locations = setup.user_config.locations
        self._home, self._state, self._users_home = home, resolve_links(locations.state), resolve_links(locations.home)
        self._release_dir = setup.installation.script.parent
        places = list_protected_paths(setup)
        self.protected_roots = [resolve_links(place) for place in places]
        spellings = {str(spelling) for place in places for spelling in (place, resolve_links(place))}
        longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) or "(?!)"
        self._protected_path = re.compile(rf"""(?:{longest_first})(?![\w-]|\.\w)(?P<rest>/[^\s"'`:;,]*)?""")
        self._copied: set[tuple[Path, EntrySelector]] = set()
        self._copied_bytes = 0

    def is_protected(self, path: Path) -> bool:
        return any(
            known.is_relative_to(root)
            for known in (_resolve_parent(path), resolve_links(path))
            for root in self.protected_roots
        )

    def map_path(self, path: Path) -> Path:
        path = _resolve_parent(path) if resolve_links(path) not in self.protected_roots else resolve_links(path)
        for root, target in ((self._state, self._home / ".openclaw"), (self._users_home, self._home)):
            if path.is_relative_to(root):
                return target / path.relative_to(root)
        return self._home / "outside" / path.relative_to(path.anchor)

    def rewrite_paths(self, text: str, on_path: Callable[[Path], object] = str) -> str:
        """Return `text` with each protected path replaced by the copy's. Call `on_path` with each one."""

        def replace_path(match: re.Match[str]) -> str:
            on_path(Path(match[0]))
            rest = match["rest"] or ""
            return str(self.map_path(Path(match[0].removesuffix(rest)))) + rest

        return self._protected_path.sub(replace_path, text)

    def copy(self, path: Path, select: EntrySelector = os.listdir, depth: int = 0) -> None:
        """Copy a file, or a folder with the entries that `select` lists. A link will point to a copy of its target."""
        path = _resolve_parent(path)
        if (path, select) in self._copied or depth > _MAX_DEPTH or not os.access(path, os.R_OK):
            return
        self._copied.add((path, select))
        target, info = self.map_path(path), path.lstat()
        self._copied_bytes += info.st_size
        if len(self._copied) > MAX_FILES or self._copied_bytes > MAX_MB << 20:
            raise BadInput("copy_too_large", path=path, files=f"{MAX_FILES:,}", size=f"{MAX_MB:,}")
        try:
            names = sorted(select(path)) if stat.S_ISDIR(info.st_mode) else []
        except OSError as error:
            raise BadInput("file_unreadable", path=path, reason=describe_os_error(error)) from None
        with writing.report_write_errors(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            if stat.S_ISLNK(info.st_mode):
                self._copy_link(path, target, select, depth)
            elif stat.S_ISDIR(info.st_mode):
                target.mkdir(exist_ok=True)
            elif stat.S_ISREG(info.st_mode) and not os.path.lexists(target):
                self._copy_regular_file(path, target, info)
        for name in names:
            self.copy(path / name, select, depth + 1)

    def copy_small_file(self, path: Path) -> None:
        """Copy a file that a setting names, such as a key or a certificate. Skip folders of data and large files."""
        if os.path.isfile(path) and path.stat().st_size <= _MAX_TEXT_BYTES:
            self.copy(path)

    def _copy_link(self, path: Path, target: Path, select: EntrySelector, depth: int) -> None:
        source = resolve_links(path)
        if path.parts[-2:] == ("node_modules", "openclaw"):  # A plugin's link to the release that runs it.
            link_target = self._release_dir
        elif is_program(source) and not self.is_protected(source):
            link_target = source
        else:
            self.copy(source, select, depth + 1)
            link_target = self.map_path(source)
        if not os.path.lexists(target) and link_target != target:
            target.symlink_to(link_target)

    def _copy_regular_file(self, path: Path, target: Path, info: os.stat_result) -> None:
        in_package = "node_modules" in path.parts
        if not in_package and contains_login(path):
            return
        if not in_package and path.suffix in (".md", ".json") and info.st_size <= _MAX_TEXT_BYTES:
            # A prompt that tells the agent where to keep its notes must not lead it to the real ones.
            target.write_bytes(os.fsencode(self.rewrite_paths(os.fsdecode(path.read_bytes()))))
        else:
            shutil.copyfile(path, target)
        target.chmod(info.st_mode & 0o100 | 0o600)


def _resolve_parent(path: Path) -> Path:
    """Resolve every link in `path` except its last component."""
    return resolve_links(path) if path.name == ".." else resolve_links(path.parent) / path.name
