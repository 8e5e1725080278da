"""Where clawprof keeps things."""

import os
from pathlib import Path

import platformdirs

SKILL_NAME = "openclaw-benchmark"
# The folder that holds SKILL.md: a clone, or the installed package.
ROOT = Path(__file__).resolve().parents[2]


def from_env(name: str) -> Path | None:
    value = os.environ.get(name, "").strip()
    return Path(value).expanduser().absolute() if value else None


def portable(path: Path) -> str:
    """As a stored file may name it: without the user's name."""
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


def portable_text(text: str) -> str:
    """The same, for every path in a message."""
    return text if Path.home().parent == Path.home() else text.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")


def home() -> Path:
    """Results and, by default, baselines."""
    return from_env("CLAWPROF_HOME") or Path.home() / "Downloads" / "OpenClaw-Benchmark"


def cache() -> Path:
    """Downloads; safe to delete."""
    return from_env("CLAWPROF_CACHE") or platformdirs.user_cache_path("clawprof", appauthor=False)


def state() -> Path:
    """Device keys, settings, locks and jobs.

    XDG variables are ignored on purpose: a gateway run as a service rarely has the same ones as the user's
    shell, and both must find this folder.
    """
    return Path.home() / ".local" / "state" / "clawprof"
