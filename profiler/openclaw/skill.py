"""Link the skill into OpenClaw's skills folder."""

from pathlib import Path

from ..base import places, writing
from ..base.problems import BadInput
from . import config


def path() -> Path:
    return config.locate().state / "skills" / places.SKILL_NAME


def _is_ours(link: Path) -> bool:
    """A link to any copy of clawprof, or to one that has since been deleted."""
    return link.is_symlink() and (not link.exists() or (link / "profiler").is_dir())


def _unshare(file: Path) -> None:
    """OpenClaw passes over a skill whose file has a second hard link, as uv keeps in its cache."""
    if file.stat().st_nlink > 1:
        writing.replace(file, file.read_bytes())


def install() -> Path:
    link = path()
    with writing.writing_to(link):
        _unshare(places.ROOT / "SKILL.md")
        if link.resolve() == places.ROOT:  # Already linked, or cloned in place.
            return link
        if _is_ours(link):
            link.unlink()
        elif link.exists():
            raise BadInput("skill_in_the_way", path=link)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(places.ROOT, target_is_directory=True)
    return link


def remove() -> Path | None:
    link = path()
    with writing.writing_to(link):
        if _is_ours(link):
            link.unlink()
            return link
        if link.exists():
            raise BadInput("skill_not_a_link", path=link)
    return None
