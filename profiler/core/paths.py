"""Where clawprof keeps things."""

import os
from pathlib import Path

import platformdirs

SKILL_NAME = "openclaw-benchmark"
# This folder holds SKILL.md. It is a clone, or the installed package.
ROOT = Path(__file__).resolve().parents[2]


def get_env_path(name: str) -> Path | None:
    value = os.environ.get(name, "").strip()
    return Path(value).expanduser().absolute() if value else None


def abbreviate_home(path: Path) -> str:
    """Write the home folder as `~`, so that a stored file does not hold the user's name."""
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


def abbreviate_home_in_text(text: str) -> str:
    """Write the home folder as `~` in every path of a message."""
    return text if Path.home().parent == Path.home() else text.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")


def _keep_across_updates(usual: Path, name: str) -> Path:
    """In a container, OpenClaw's folder is a volume and the rest of the home is lost at each update."""
    volume = Path.home() / ".openclaw"
    kept = volume / "clawprof" / name
    return kept if os.path.isdir(kept) or (os.path.ismount(volume) and not os.path.isdir(usual)) else usual


def get_home_dir() -> Path:
    """Return the folder for results and, by default, for baselines."""
    usual = Path.home() / "Downloads" / "OpenClaw-Benchmark"
    return get_env_path("CLAWPROF_HOME") or _keep_across_updates(usual, "benchmark")


def get_cache_dir() -> Path:
    """Return the folder for downloads. It is safe to delete."""
    return get_env_path("CLAWPROF_CACHE") or platformdirs.user_cache_path("clawprof", appauthor=False)


def get_state_dir() -> Path:
    """Return the folder for device keys, settings, locks and jobs.

    XDG variables are ignored on purpose: a gateway run as a service rarely has the same ones as the user's
    shell, and both must find this folder.
    """
    return _keep_across_updates(Path.home() / ".local" / "state" / "clawprof", "state")
