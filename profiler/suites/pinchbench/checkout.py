"""A copy of PinchBench on disk. It is only ever read."""

import logging
import os
import subprocess
from pathlib import Path

from ...core import folders, paths, reading, writing
from ...core.errors import BadInput, Unavailable

_log = logging.getLogger(__name__)
COMMIT = "819384ae830492365b8363fc26bc2602e73f216d"
REPOSITORIES = ("https://github.com/pinchbench/skill", "https://github.com/nucocloud/skill")
_CLONE_TIMEOUT_S = 900


def default_root() -> Path:
    return paths.get_env_path("PINCHBENCH_ROOT") or paths.get_cache_dir() / f"pinchbench-{COMMIT[:7]}"


def _run_git(root: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    # Without optional locks, `status` does not refresh the index.
    env = os.environ | {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
    settings = ["-c", "core.fsmonitor=false", "-c", "core.autocrlf=false", "-c", "core.quotePath=false"]
    _log.debug("Running git %s in %s", arguments[0], root)
    command = ["git", *settings, "--git-dir", str(root / ".git"), "--work-tree", str(root), *arguments]
    try:
        return subprocess.run(
            command, env=env, capture_output=True, encoding="utf-8", errors="replace", timeout=_CLONE_TIMEOUT_S
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", f"git: {type(error).__name__}")


def read_commit(root: Path) -> str | None:
    done = _run_git(root, "rev-parse", "HEAD")
    return None if done.returncode else done.stdout.strip()


def list_changed_files(root: Path) -> list[str]:
    """Only the files that bear on a score are listed."""
    listed = _run_git(root, "status", "--porcelain", "--untracked-files=no", "--", "tasks", "assets", "scripts").stdout
    return [line[3:] for line in listed.splitlines()]


def read_version(root: Path) -> str | None:
    path = root / "BENCHMARK_VERSION"
    return (reading.read_text(path).strip()[:20] or None) if path.is_file() else None


def verify(root: Path) -> None:
    if (found := read_commit(root)) is None:
        raise BadInput("checkout_not_git", path=root)
    if found != COMMIT:
        raise BadInput("checkout_commit", path=root, found=found, wanted=COMMIT)


def is_absent(root: Path) -> bool:
    return not os.path.exists(root) or (root.is_dir() and not any(root.iterdir()))


def clone(root: Path) -> None:
    """The folder appears whole or not at all."""
    with folders.make_temporary_folder(".clawprof-clone-", root.parent) as scratch:
        (draft := scratch / "checkout").mkdir()
        done = _run_git(draft, "init", "--quiet")
        for repository in REPOSITORIES if done.returncode == 0 else ():
            if not (done := _run_git(draft, "fetch", "--quiet", "--depth", "1", repository, COMMIT)).returncode:
                done = _run_git(draft, "checkout", "--quiet", COMMIT)
                break
        if done.returncode:
            raise Unavailable("checkout_fetch", reason=" ".join(done.stderr.split())[-200:], commit=COMMIT)
        _run_git(draft, "config", "--unset", "core.worktree")
        with writing.report_write_errors(root):
            draft.replace(root)
