"""Link the skill into OpenClaw's skills folder."""

import os
import sys
from pathlib import Path

from ..core import paths, writing
from ..core.errors import BadInput
from .config import config_file


def get_link_path() -> Path:
    return config_file.locate().state / "skills" / paths.SKILL_NAME


def _is_ours(link: Path) -> bool:
    """Return whether `link` points to any copy of clawprof, or to one that has since been deleted."""
    try:
        os.readlink(link)  # Unlike `is_symlink`, this knows a junction too.
    except (OSError, ValueError):
        return False
    return not link.exists() or (link / "profiler").is_dir()


def _create_link(link: Path) -> None:
    if sys.platform == "win32":  # A symbolic link needs an administrator there, and a junction does not.
        import _winapi

        _winapi.CreateJunction(str(paths.ROOT), str(link))
    else:
        link.symlink_to(paths.ROOT, target_is_directory=True)


def _break_hard_link(file: Path) -> None:
    """Rewrite a file that has a second hard link, as uv keeps in its cache. OpenClaw ignores such a skill."""
    if file.stat().st_nlink > 1:
        writing.write_atomically(file, file.read_bytes())


def install() -> Path:
    link = get_link_path()
    with writing.report_write_errors(link):
        _break_hard_link(paths.ROOT / "SKILL.md")
        if link.resolve() == paths.ROOT:  # Already linked, or cloned in place.
            return link
        if _is_ours(link):
            link.unlink()
        elif link.exists():
            raise BadInput("skill_in_the_way", path=link)
        link.parent.mkdir(parents=True, exist_ok=True)
        _create_link(link)
    return link


def remove() -> Path | None:
    link = get_link_path()
    with writing.report_write_errors(link):
        if _is_ours(link):
            link.unlink()
            return link
        if link.exists():
            raise BadInput("skill_not_a_link", path=link)
    return None
