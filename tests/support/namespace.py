"""Run a function where it can reach only loopback, with an empty environment and none of this machine's logins.

Codex, Claude Code and OpenClaw's onboarding try public hosts whatever their settings say. The gateway, the runtime and
the simulated model all run inside, and every process ends with the function.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

from profiler.core import paths

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def command(shared: Path) -> list[str]:
    """The start of a command line. Both sides can write to `shared`, the cache and the recordings."""
    needed = (paths.ROOT, Path(sys.prefix), Path(sys.base_prefix))
    writable = (paths.get_cache_dir(), paths.ROOT / "tests" / "recordings", shared)
    env = {"HOME": "/tmp", "PATH": os.defpath, "LANG": "C.UTF-8", "CLAWPROF_CACHE": str(paths.get_cache_dir())}
    return [
        *("bwrap", "--unshare-net", "--unshare-pid", "--clearenv", "--die-with-parent"),
        *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
        *(word for hidden in ("/tmp", "/run", str(Path.home())) for word in ("--tmpfs", hidden)),
        *(word for folder in needed for word in ("--ro-bind", str(folder), str(folder))),
        *(word for folder in writable for word in ("--bind", str(folder), str(folder))),
        *(word for name, value in env.items() for word in ("--setenv", name, value)),
        *("--chdir", str(paths.ROOT)),
    ]


def isolated(function: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
    """The function must be importable, and its arguments and result must survive pickling."""
    return _called_after(command, function, *args, **kwargs)


def in_own_network(function: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
    """With no way out, and with the right to build networks and sandboxes there."""
    return _called_after(lambda _: ["unshare", "--map-root-user", "--net"], function, *args, **kwargs)


def _called_after(
    start: Callable[[Path], list[str]],
    function: Callable[Arguments, Value],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Value:
    with tempfile.TemporaryDirectory(prefix="clawprof-isolated-") as folder:
        exchange = Path(folder, "call.pickle")
        exchange.write_bytes(pickle.dumps((function, args, kwargs)))
        subprocess.run(
            [*start(Path(folder)), sys.executable, "-m", __name__, str(exchange)], check=True, cwd=paths.ROOT
        )
        return cast(Value, pickle.loads(exchange.read_bytes()))


if __name__ == "__main__":
    called, given, named = pickle.loads(Path(sys.argv[1]).read_bytes())
    Path(sys.argv[1]).write_bytes(pickle.dumps(called(*given, **named)))
