"""Fetch Node and OpenClaw releases into the cache, for private gateways."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ..base import places, writing
from ..base.problems import BadInput, Unavailable

# The one line of Node that runs every tested release.
_NODE_SPEC = "nodejs >=24.16,<25"
_INSTALL_TIMEOUT_S = 1200

Announce = Callable[[str], object]


@dataclass(frozen=True)
class Installation:
    version: str
    node: Path
    script: Path


def _suits(node: Path) -> bool:
    try:
        printed = subprocess.run([node, "--version"], capture_output=True, text=True, timeout=20, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return False
    found = re.match(r"v(\d+)\.(\d+)", printed)
    version = (int(found[1]), int(found[2])) if found else (0, 0)
    return ((24, 16) <= version < (25, 0) or version >= (26, 1)) and node.with_name("npm").exists()


@contextmanager
def _once(folder: Path) -> Iterator[bool]:
    """Yields whether `folder` has yet to be filled. One left half-filled by an interruption is emptied first."""
    done = folder / ".complete"
    writing.check_writable(folder.parent)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if needed := not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        yield needed
        done.touch()


def node(announce: Announce) -> Path:
    if (found := shutil.which("node")) and _suits(Path(found)):
        # A version manager's shim would not work under the private gateway's own HOME.
        return Path(subprocess.run([found, "-p", "process.execPath"], capture_output=True, text=True).stdout.strip())
    folder = places.cache() / "node"
    with _once(folder) as needed:
        if needed:
            announce("Node.js 24")
            try:
                asyncio.run(_install_node(folder))
            except Exception as error:  # rattler's errors share no narrower base.
                raise Unavailable("fetch_node", reason=" ".join(str(error).split())[:200]) from error
    return folder / "bin" / "node"


async def _install_node(folder: Path) -> None:
    import rattler

    downloads = places.cache() / "conda"
    records = await rattler.solve(
        ["conda-forge"],
        [_NODE_SPEC],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, folder, cache_dir=downloads / "packages", show_progress=False)


def npm(node_path: Path, *arguments: str, cwd: Path) -> subprocess.CompletedProcess[str]:
    env = os.environ | {
        "PATH": f"{node_path.parent}{os.pathsep}{os.environ.get('PATH', '')}",
        # OpenClaw's install script tidies up a state folder. It must not find the user's.
        **dict.fromkeys(("OPENCLAW_HOME", "OPENCLAW_STATE_DIR"), str(cwd / "scratch")),
        "OPENCLAW_CONFIG_PATH": str(cwd / "scratch" / "openclaw.json"),
    }
    command = [shutil.which("npm", path=env["PATH"]) or "npm", *arguments, "--no-audit", "--no-fund"]
    command += ["--no-update-notifier", "--loglevel=error"]
    try:
        return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=_INSTALL_TIMEOUT_S)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable("fetch_npm", package=arguments[-1], reason=type(error).__name__) from error


def openclaw(version: str, announce: Announce = lambda _: None) -> Installation:
    if not re.fullmatch(r"\d{4}\.\d+\.\d+(-[\w.]+)?", version, re.ASCII):
        raise BadInput("unknown_release", version=version)
    node_path, folder = node(announce), places.cache() / f"openclaw-{version}"
    with _once(folder) as needed:
        if needed:
            announce(f"OpenClaw {version} (650 MB)")
            done = npm(node_path, "install", "--prefix", str(folder), f"openclaw@{version}", cwd=folder)
            if "ETARGET" in done.stderr:
                raise BadInput("unknown_release", version=version)
            if done.returncode:
                reason = " ".join(done.stderr.replace("npm error", "").split())[:200]
                raise Unavailable("fetch_npm", package=f"openclaw@{version}", reason=reason)
    return Installation(version, node_path, folder / "node_modules" / "openclaw" / "openclaw.mjs")
