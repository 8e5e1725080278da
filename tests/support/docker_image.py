"""A root file system with the Debian packages of OpenClaw's official image, entered as its user `node`."""

import os
import subprocess
from pathlib import Path

from filelock import FileLock

from profiler.core import paths

PACKAGES = "ca-certificates,curl,git,hostname,lsof,openssl,procps,python3,tini"
# The container reaches the package registries as this machine does.
_NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/pip.conf", "/etc/ssl/certs/ca-certificates.crt")


def build() -> Path:
    root = paths.get_cache_dir() / "bookworm-slim"
    with FileLock(f"{root}.lock"):
        if not (root / "home" / "node").exists():
            archive, options = f"{root}.tar", ("--variant=apt", f"--include={PACKAGES}", "--quiet")
            subprocess.run(
                ["mmdebstrap", *options, '--aptopt=Acquire::Check-Valid-Until "false"', "bookworm", archive], check=True
            )
            root.mkdir(exist_ok=True)
            subprocess.run(["tar", "-xf", archive, "-C", root, "--exclude=./dev/*", "--no-same-owner"], check=True)
            os.unlink(archive)
            for name in _NETWORK_FILES:
                (root / name[1:]).touch()
            (root / "home" / "node").mkdir()
    return root


def run(volume: Path, skill: Path, *command: str) -> subprocess.CompletedProcess[str]:
    """Each call is a new container: only `volume`, OpenClaw's folder, lasts. The skill is read-only inside it."""
    inherited = {
        name: value for name, value in os.environ.items() if name.startswith("PIP_") or name.lower().endswith("_proxy")
    }
    env = inherited | {"HOME": "/home/node", "PATH": "/usr/local/bin:/usr/bin:/bin", "PIP_COMPILE": "0"}
    arguments = [
        *(
            "bwrap",
            "--unshare-user",
            "--uid",
            "1000",
            "--gid",
            "1000",
            "--cap-drop",
            "ALL",
            "--unshare-pid",
            "--clearenv",
        ),
        *("--ro-bind", build(), "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/home/node"),
        *(word for name in _NETWORK_FILES for word in ("--ro-bind-try", name, name)),
        *(
            "--bind",
            volume,
            "/home/node/.openclaw",
            "--ro-bind",
            skill,
            "/home/node/.openclaw/workspace/skills/clawprof",
        ),
        *(word for pair in env.items() for word in ("--setenv", *pair)),
        *("--chdir", "/home/node/.openclaw/workspace/skills/clawprof"),
    ]
    return subprocess.run([*map(str, arguments), *command], capture_output=True, text=True)
