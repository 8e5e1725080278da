"""The files that a skill registry would publish."""

import subprocess
from pathlib import Path

from profiler.core import paths


def bundle(root: Path = paths.ROOT) -> list[str]:
    """What ClawHub takes: no hidden path, no link, and nothing that `.clawhubignore` names."""

    def listed(*options: str) -> set[str]:
        return set(subprocess.check_output(["git", "ls-files", "-z", *options], cwd=root).decode().split("\0")) - {""}

    kept = listed() - listed("--cached", "--ignored", "--exclude-from=.clawhubignore")
    return sorted(name for name in kept if "/." not in f"/{name}" and not (root / name).is_symlink())
