"""One worker's folders, and the two views of them: the gateway's, and that of the agent's commands.

Both see the workspace, a home and /tmp, which are emptied after each attempt. Only the gateway sees its own state.
"""

import os
import shlex
import shutil
import socket
from dataclasses import dataclass, field
from pathlib import Path

from ....core import folders, writing
from ....core.json_access import Json
from ....openclaw.gateway.provision import Installation
from ...run_format import Network
from .bubblewrap import INSIDE, SYSTEM_PATH, Confinement, Sandbox
from .network import RESOLVER

_GUARD = "clawprof-guard"


@dataclass(frozen=True)
class Mounts:
    """Every sandbox of a run has these."""

    confinement: Confinement
    installation: Installation
    skills: tuple[Path, ...] = ()
    plugins: tuple[Path, ...] = ()
    programs: dict[str, Path] = field(default_factory=dict)
    network: Network = "none"  # The agent's commands can reach this.
    slirp: Path | None = None


class SandboxLayout:
    def __init__(self, root: Path, mounts: Mounts) -> None:
        self.state, self.workspace, self.home = root / ".openclaw", root / "workspace", root / "home"
        self._root, self.mounts = root, mounts
        self.shared = [self.workspace, self.home, root / "shared-tmp", self.state / "media"]
        for folder in (*self.shared, root / "bin", root / "own"):
            folder.mkdir(parents=True)
        # This is the view of the agent's commands. The gateway's is made from it.
        self.sandbox = box = mounts.confinement.sandbox(network=True)
        places = ("/workspace", "/home/agent", "/tmp", "/gateway/state/media")
        self.seen_workspace, home, temporary, self._media = (
            box.show(folder, at, writable=True) for folder, at in zip(self.shared, places, strict=True)
        )
        box.add_user(root, home)
        self.python = box.python()
        self.scripts = box.show(INSIDE, "/opt/clawprof")
        self._node = box.show(mounts.installation.node.parents[1], "/opt/node") + "/bin/node"
        self._modules = box.show(mounts.installation.script.parents[1], "/opt/openclaw/node_modules")
        self._skills = [box.show(skill, f"/opt/skills/{skill.name}") for skill in mounts.skills]
        self.env = {
            "HOME": home,
            "TMPDIR": temporary,
            "PATH": f"{self._link_programs()}:{SYSTEM_PATH}",
            "SHELL": "/bin/bash",
            "USER": "agent",
            "LANG": "C.UTF-8",
            **({"TZ": os.environ["TZ"]} if "TZ" in os.environ else {}),
        }
        # This Node looks for certificates where it was installed.
        self.env["SSL_CERT_FILE"] = str(Path(self._node).parents[1] / "ssl" / "cacert.pem")
        self.listener = socket.socket(socket.AF_UNIX)
        with writing.report_write_errors(root):  # A socket's path may have about 100 bytes.
            self.listener.bind(str(root / "own" / "exec"))
        self.listener.listen(64)

    def _link_programs(self) -> str:
        links = {name: str(Path(self._node).with_name(name)) for name in ("node", "npm", "npx")}
        if not shutil.which("python3", path=SYSTEM_PATH):
            links["python3"] = self.python
        for name, found in self.mounts.programs.items():
            program = found.resolve()
            # A Node program needs the packages around it.
            package = next((folder for folder in reversed(program.parents) if folder.name == "node_modules"), program)
            links[name] = str(self.sandbox.show(package, f"/opt/{name}/{package.name}") / program.relative_to(package))
        for name, target in links.items():
            (self._root / "bin" / name).symlink_to(target)
        return self.sandbox.show(self._root / "bin", "/opt/bin")

    def command_sandbox(self, reach: Network) -> Sandbox:
        box = self.sandbox.copy(network=reach == "host")
        if reach == "public":
            (self._root / "resolv.conf").write_text(RESOLVER)
            box.show(self._root / "resolv.conf", "/etc/resolv.conf")
        return box

    def set_up_gateway(self, certificate: bytes) -> tuple[list[str], dict[str, str], Json]:
        """Write the gateway's own files. Return its command, its variables, and the settings that name paths."""
        box, own = self.sandbox.copy(network=True), self._root / "own"
        state = box.show(self.state, "/gateway/state", writable=True)
        temporary = box.show(self._root / "tmp", "/gateway/tmp", writable=True)
        seen = box.show(own, "/gateway/own")
        shell = shlex.join([self.python, "-I", "-S", f"{self.scripts}/shell.py", f"{seen}/exec"])
        (own / "bash").write_bytes(os.fsencode(f'#!/bin/sh\nexec {shell} "$@"\n'))
        (own / "bash").chmod(0o755)
        (own / "proxy.pem").write_bytes(certificate)
        # OpenClaw refuses a plugin that others own or may write, as they may in a shared installation.
        shutil.copytree(INSIDE / "guard", own / "guard", copy_function=shutil.copyfile)
        for path in (own / "guard", *(own / "guard").iterdir()):
            path.chmod(0o700)
        plugins = [box.show(path, f"/gateway/plugins/{path.name}") for path in self.mounts.plugins]
        env = self.env | {
            "OPENCLAW_STATE_DIR": state,
            "TMPDIR": temporary,
            "SHELL": f"{seen}/bash",
            "NODE_EXTRA_CA_CERTS": f"{seen}/proxy.pem",
        }
        closed = [state, temporary, seen, "/proc", "/dev/shm"]
        guard = {"workspace": self.seen_workspace, "closed": closed, "open": [self._media]}
        settings = {
            "logging": {"file": f"{temporary}/gateway.log"},
            "skills": {"load": {"extraDirs": self._skills}},
            "plugins": {
                "load": {"paths": [f"{seen}/guard", *plugins]},
                "entries": {_GUARD: {"enabled": True, "config": guard}},
            },
        }
        script = f"{self._modules}/openclaw/{self.mounts.installation.script.name}"
        return box.command(self._node, script, "gateway", "run"), env, settings

    def shell_command(self, *arguments: str) -> list[str]:
        """Return a command that runs in the open command sandbox, when it is started outside any."""
        return [self.python, "-I", "-S", str(INSIDE / "shell.py"), self.listener.getsockname(), *arguments]

    def clear(self) -> None:
        for folder in self.shared:
            folders.delete_contents(folder)
