"""A copy of PinchBench or QwenClawBench on disk. It is only ever read."""

import logging
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...core import folders, paths, reading, writing
from ...core.errors import BadInput, Unavailable
from ..run_format import Origin

_log = logging.getLogger(__name__)
_CLONE_TIMEOUT_S = 900


@dataclass(frozen=True)
class Upstream:
    name: str
    commit: str
    repositories: tuple[str, ...]
    scored_folders: tuple[str, ...]  # These hold the files that bear on a score.
    variable: str

    @property
    def default_root(self) -> Path:
        return paths.get_env_path(self.variable) or paths.get_cache_dir() / f"{self.name.lower()}-{self.commit[:7]}"


PINCHBENCH = Upstream(
    "PinchBench",
    "819384ae830492365b8363fc26bc2602e73f216d",
    ("https://github.com/pinchbench/skill", "https://github.com/nucocloud/skill"),
    ("tasks", "assets", "scripts"),
    "PINCHBENCH_ROOT",
)
QWENCLAW = Upstream(
    "QwenClawBench",
    "e4eefcf60acf4722aea04a5c37e750dc764b7a07",
    ("https://github.com/SKYLENAGE-AI/QwenClawBench",),
    ("data", "scripts"),
    "QWENCLAWBENCH_ROOT",
)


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


def list_changed_files(upstream: Upstream, root: Path) -> list[str]:
    listed = _run_git(root, "status", "--porcelain", "--untracked-files=no", "--", *upstream.scored_folders).stdout
    return [line[3:] for line in listed.splitlines()]


def _read_version(root: Path) -> str | None:
    path = root / "BENCHMARK_VERSION"
    return (reading.read_text(path).strip()[:20] or None) if path.is_file() else None


def describe_origin(upstream: Upstream, root: Path, tasks: int) -> Origin:
    commit = read_commit(root)
    official = commit == upstream.commit and not list_changed_files(upstream, root)
    return Origin(commit=commit, version=_read_version(root), official=official, tasks=tasks)


def verify(upstream: Upstream, root: Path) -> None:
    if (found := read_commit(root)) is None:
        raise BadInput("checkout_not_git", path=root)
    if found != upstream.commit:
        raise BadInput("checkout_commit", path=root, found=found, wanted=upstream.commit)


def is_absent(root: Path) -> bool:
    return not os.path.exists(root) or (root.is_dir() and not any(root.iterdir()))


def clone(upstream: Upstream, root: Path) -> None:
    """The folder appears whole or not at all."""
    with folders.make_temporary_folder(".clawprof-clone-", root.parent) as scratch:
        (draft := scratch / "checkout").mkdir()
        done = _run_git(draft, "init", "--quiet")
        for repository in upstream.repositories if done.returncode == 0 else ():
            if not (
                done := _run_git(draft, "fetch", "--quiet", "--depth", "1", repository, upstream.commit)
            ).returncode:
                done = _run_git(draft, "checkout", "--quiet", upstream.commit)
                break
        if done.returncode:
            reason = " ".join(done.stderr.split())[-200:]
            raise Unavailable("checkout_fetch", name=upstream.name, reason=reason, commit=upstream.commit)
        _run_git(draft, "config", "--unset", "core.worktree")
        with writing.report_write_errors(root):
            draft.replace(root)


def find_or_fetch(upstream: Upstream, given: Path | None, announce: Callable[[str], None]) -> Path:
    """Without a folder, the pinned commit is fetched at its first use."""
    root = given or upstream.default_root
    if not given and is_absent(root):
        announce(f"{upstream.name} {upstream.commit[:7]}")
        clone(upstream, root)
    return root
