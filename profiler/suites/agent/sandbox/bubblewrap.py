"""What a confined process can see: the system's programs, read-only, and whatever it is shown."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ....core import paths
from ....core.errors import BadInput, Unavailable
from ....openclaw.agent_shell import is_run_by_agent

IMAGE = "ghcr.io/openclaw/openclaw:2026.7.1-2"
INSIDE = Path(__file__).with_name("inside")
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store")
# A sandbox does not get all of /etc, which holds private keys and package registries' passwords.
_SETTINGS = (
    *("alternatives", "ca-certificates", "fonts", "hosts", "ImageMagick*", "ld.so.*", "localtime", "mime.types"),
    *("nsswitch.conf", "os-release", "protocols", "python3*", "resolv.conf", "services", "timezone"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs", "crypto-policies"),
)
# A sandbox has folders of its own there, which are emptied.
_TAKEN = ("/tmp", "/workspace", "/home/agent", "/dev")
_MOVED_LIBRARIES = "/opt/python/shared"
_USER_ID = "1000"


@dataclass(frozen=True)
class Confinement:
    """Without `bwrap` nothing is confined, and every file is seen where it is."""

    bwrap: str | None
    hidden: tuple[Path, ...] = ()

    def sandbox(self, *, network: bool) -> "Sandbox":
        return Sandbox(self, network)


def set_up_confinement(*, wanted: bool, hidden: Iterable[Path] = ()) -> Confinement:
    if not wanted:
        if is_run_by_agent():
            raise BadInput("no_sandbox_by_agent")
        return Confinement(None)
    if not (bwrap := shutil.which("bwrap")):
        raise Unavailable("no_bubblewrap", image=IMAGE)
    confinement = Confinement(bwrap, tuple(path.resolve() for path in (Path.home(), paths.ROOT, *hidden)))
    trial = subprocess.run(confinement.sandbox(network=False).command("/bin/sh", "-c", ":"), capture_output=True)
    if trial.returncode:
        raise Unavailable(
            "bubblewrap_refused", image=IMAGE, reason=" ".join(trial.stderr.decode(errors="replace").split())[:200]
        )
    return confinement


@dataclass
class Sandbox:
    confinement: Confinement
    network: bool
    _mounts: list[tuple[Path, str, bool]] = field(default_factory=list)

    def show(self, path: Path, at: str, *, writable: bool = False) -> str:
        """Return the name under which the process finds `path`."""
        if not self.confinement.bwrap:
            return str(path)
        self._mounts.append((path.resolve(), at, writable))
        return at

    def python(self) -> str:
        """Show the interpreter that clawprof runs on, without its environment. It is moved only where it must be."""
        base = Path(sys.base_prefix).resolve()
        program = base / "bin" / "python{}.{}".format(*sys.version_info)
        program = (program if program.exists() else Path(sys.executable)).resolve()
        if program.is_relative_to("/usr") or not self.confinement.bwrap:
            return str(program)
        moved = any(base.is_relative_to(taken) for taken in _TAKEN)
        home = Path("/opt/python") if moved else base
        for name in ("lib", "lib64"):
            if (base / name).exists():
                self.show(base / name, str(home / name))
        for library in base.glob("lib/libpython*.so.*") if moved else ():
            self.show(library, f"{_MOVED_LIBRARIES}/{library.name}")
        return self.show(program, str(home / "bin" / program.name))

    def copy(self, *, network: bool) -> "Sandbox":
        return Sandbox(self.confinement, network, list(self._mounts))

    def command(self, *arguments: str, folder: str = "/", as_init: bool = False) -> list[str]:
        if not self.confinement.bwrap:
            return list(arguments)
        options = ["--unshare-all", "--unshare-user", *(["--share-net"] if self.network else [])]
        options += ["--uid", _USER_ID, "--gid", _USER_ID, "--cap-drop", "ALL", "--hostname", "localhost"]
        options += ["--die-with-parent", "--new-session", *(["--as-pid-1"] if as_init else [])]
        options += ["--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev", "--tmpfs", "/dev/shm"]
        system = [path for path in (Path("/", name) for name in _SYSTEM) if path.exists()]
        for link in (path for path in system if path.is_symlink()):
            options += ["--symlink", os.readlink(link), str(link)]
        system = [path for path in system if not path.is_symlink()]
        system += [path for pattern in _SETTINGS for path in sorted(Path("/etc").glob(pattern)) if path.exists()]
        for path, at, writable in [*((path, str(path), False) for path in system), *self._mounts]:
            options += ["--bind" if writable else "--ro-bind", str(path), at]
            inside = {s for s in self.confinement.hidden if path in s.parents and s.is_dir()}
            for secret in sorted(s for s in inside if inside.isdisjoint(s.parents)):
                cover = str(at / secret.relative_to(path))
                options += ["--tmpfs", cover, "--remount-ro", cover]
            if at.startswith(_MOVED_LIBRARIES):
                options += ["--setenv", "LD_LIBRARY_PATH", _MOVED_LIBRARIES]
        return [self.confinement.bwrap, *options, "--remount-ro", "/", "--chdir", folder, "--", *arguments]

    def add_user(self, scratch: Path, home: str) -> None:
        """git and ssh refuse to work for a user who has no name."""
        lines = {"passwd": f"agent:x:{_USER_ID}:{_USER_ID}:Agent:{home}:/bin/bash\n", "group": f"agent:x:{_USER_ID}:\n"}
        for name, line in lines.items():
            (scratch / name).write_text(line)
            self.show(scratch / name, f"/etc/{name}")
