"""Fetch Node and OpenClaw releases into the cache, for private gateways."""

import asyncio
import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ...core import paths, writing
from ...core.errors import BadInput, ClawprofError, Unavailable, WriteFailed
from ..errors import VersionNotPublished

_log = logging.getLogger(__name__)

# The only major version of Node that runs every tested release.
_NODE_SPEC = "nodejs >=24.16,<25"
_INSTALL_TIMEOUT_S = 1200
_RELEASE_MB = 650
NPM_TAGS = ("latest", "beta")

Announce = Callable[[str], object]


@dataclass(frozen=True)
class Installation:
    version: str
    node: Path
    script: Path


def _is_suitable_node(node: Path) -> bool:
    try:
        printed = subprocess.run([node, "--version"], capture_output=True, text=True, timeout=20, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return False
    found = re.match(r"v(\d+)\.(\d+)", printed)
    version = (int(found[1]), int(found[2])) if found else (0, 0)
    _log.debug("%s is Node %d.%d", node, *version)
    return ((24, 16) <= version < (25, 0) or version >= (26, 1)) and node.with_name("npm").exists()


@contextmanager
def _lock_for_install(folder: Path) -> Iterator[bool]:
    """Lock `folder` and yield whether it needs filling. One that an interruption left half-filled is emptied."""
    done, begun = folder / ".complete", folder / ".begun"
    writing.check_writable(folder.parent)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if needed := not done.exists():
            if not begun.exists() and any(folder.glob("*")):  # CLAWPROF_CACHE may name a folder that others use.
                raise BadInput("cache_occupied", path=folder)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            begun.touch()
        try:
            yield needed
        except ClawprofError:
            if needed:
                shutil.rmtree(folder, ignore_errors=True)
            raise
        done.touch()


def find_or_install_node(announce: Announce) -> Path:
    if (found := shutil.which("node")) and _is_suitable_node(Path(found)):
        # A version manager's shim would not work under the private gateway's own HOME.
        return Path(os.fsdecode(subprocess.run([found, "-p", "process.execPath"], capture_output=True).stdout.strip()))
    return install_node(announce)


def install_node(announce: Announce) -> Path:
    """Install Node in a folder that holds nothing of the user's, and that works wherever a sandbox mounts it."""
    return install_from_conda("node", _NODE_SPEC, lambda: announce("Node.js 24")) / "bin" / "node"


def install_from_conda(name: str, spec: str, announce: Callable[[], object]) -> Path:
    folder = paths.get_cache_dir() / name
    with _lock_for_install(folder) as needed:
        if needed:
            announce()
            _log.debug("Downloading %s from conda-forge into %s", spec, folder)
            try:
                asyncio.run(_install_conda_package(folder, spec))
            except Exception as error:  # rattler's errors share no narrower base.
                reason = " ".join(str(error).split())[:200]
                raise Unavailable(
                    "fetch_node" if name == "node" else "fetch_conda", name=name, reason=reason
                ) from error
    return folder


async def _install_conda_package(folder: Path, spec: str) -> None:
    import rattler

    downloads = paths.get_cache_dir() / "conda"
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, folder, cache_dir=downloads / "packages", show_progress=False)


def run_npm(node_path: Path, *arguments: str, cwd: Path) -> subprocess.CompletedProcess[str]:
    env = os.environ | {
        "PATH": f"{node_path.parent}{os.pathsep}{os.environ.get('PATH', '')}",
        # OpenClaw's install script tidies up a state folder. It must not find the user's.
        **dict.fromkeys(("OPENCLAW_HOME", "OPENCLAW_STATE_DIR"), str(cwd / "scratch")),
        "OPENCLAW_CONFIG_PATH": str(cwd / "scratch" / "openclaw.json"),
    }
    command = [shutil.which("npm", path=env["PATH"]) or "npm", *arguments, "--no-audit", "--no-fund"]
    command += ["--no-update-notifier", "--loglevel=error"]
    _log.debug("Running npm %s in %s", " ".join(arguments), cwd)
    try:
        result = subprocess.run(
            command,
            cwd=cwd,
            env=env,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_INSTALL_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable("fetch_npm", package=arguments[-1], reason=type(error).__name__) from error
    _log.debug("npm exited with %d", result.returncode)
    return result


def _resolve_tag(tag: str, announce: Announce) -> str:
    writing.check_writable(paths.get_cache_dir())
    return _check_npm_output(
        run_npm(find_or_install_node(announce), "view", f"openclaw@{tag}", "version", cwd=paths.get_cache_dir()),
        f"openclaw@{tag}",
    )


def _check_npm_output(result: subprocess.CompletedProcess[str], package: str) -> str:
    if result.returncode:
        lines = re.findall(r"npm error (.*)", result.stderr)[:2] or [result.stderr]
        reason = " ".join(re.sub(r"(- GET )?\S+://\S+", "", ": ".join(lines)).split())
        if "ENOSPC" in reason:
            raise WriteFailed("disk_full", path=paths.get_cache_dir(), reason=package)
        error_class = VersionNotPublished if "ETARGET" in reason else Unavailable
        raise error_class("fetch_npm", package=package, reason=reason[:200])
    return result.stdout.strip()


def refuse_windows() -> None:
    """A private gateway is ended through its process group, which Windows does not have."""
    if sys.platform == "win32":
        raise Unavailable("needs_posix")


def install_openclaw(version: str, announce: Announce = lambda _: None) -> Installation:
    def before_download() -> None:
        writing.check_free_space(paths.get_cache_dir(), _RELEASE_MB)
        announce(f"OpenClaw {version} ({_RELEASE_MB} MB)")

    refuse_windows()
    version = _resolve_tag(version, announce) if version in NPM_TAGS else version
    if not re.fullmatch(r"\d{4}\.\d+\.\d+(-[\w.]+)?", version, re.ASCII):
        raise BadInput("unknown_release", version=version)
    node_path = find_or_install_node(announce)
    try:
        modules = install_from_npm(f"openclaw-{version}", node_path, before_download, f"openclaw@{version}")
    except VersionNotPublished:
        raise BadInput("unknown_release", version=version) from None
    return Installation(version, node_path, modules / "openclaw" / "openclaw.mjs")


def install_from_npm(name: str, node_path: Path, announce: Callable[[], object], *arguments: str) -> Path:
    """Install the package that the last argument names, unless it is cached. Return the `node_modules` that has it."""
    folder = paths.get_cache_dir() / name
    with _lock_for_install(folder) as needed:
        if needed:
            announce()
            _check_npm_output(
                run_npm(node_path, "install", "--prefix", str(folder), *arguments, cwd=folder), arguments[-1]
            )
    return folder / "node_modules"
