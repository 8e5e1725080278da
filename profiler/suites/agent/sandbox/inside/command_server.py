"""Run one attempt's commands: `command_server.py FD MOST_FILE_BYTES`, where FD listens for `shell.py`.

Each line of standard input gives new settings, and its end ends the attempt. In the sandbox this is process 1, so
when it exits the kernel kills all that the agent started.
"""

import json
import marshal
import os
import resource
import select
import shutil
import signal
import socket
import sys
from contextlib import suppress
from typing import Any

# This backs up the watch on the whole sandbox, which takes a moment to notice. The kernel counts threads too.
_MOST_THREADS = 4096
_NICENESS = 10


def _yield_to_others(most_file_bytes: int) -> None:
    """This holds for all that this process starts."""
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: most_file_bytes}
    # Outside a sandbox it would count all of the user's processes.
    limits |= {resource.RLIMIT_NPROC: _MOST_THREADS} if os.getpid() == 1 else {}
    for kind, limit in limits.items():
        with suppress(ValueError):  # The user's own limit is lower.
            resource.setrlimit(kind, (limit, limit))
    os.nice(_NICENESS)
    with suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
        file.write("1000")


def _start(caller: socket.socket, settings: dict[str, Any]) -> int:
    _, streams, _, _ = socket.recv_fds(caller, 1, 3)
    try:
        with caller.makefile("rb") as request:
            arguments, folder, env = marshal.loads(request.read(int.from_bytes(request.read(4), "big")))
        # The gateway's own variables stay with it. Those that the agent set for this command go along.
        own = {name for name in env if name in settings["withheld"] or name.startswith("OPENCLAW_")} - {
            "OPENCLAW_SHELL"
        }
        env = {name: value for name, value in env.items() if name not in own} | settings["env"]
        if pid := os.fork():
            return pid
        try:
            os.setsid()
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            os.closerange(3, 1024)
            os.chdir(folder)
            os.execve(shutil.which("bash") or "/bin/bash", ["bash", *arguments], env)
        except OSError as error:
            os.write(2, f"bash: {error}\n".encode())
        finally:
            os._exit(127)
    finally:
        for stream in streams:
            os.close(stream)


def _kill(group: int) -> None:
    with suppress(OSError):
        os.killpg(group, signal.SIGKILL)


def _reap(callers: dict[int, socket.socket]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if caller := callers.pop(ended[0], None):
                code = os.waitstatus_to_exitcode(ended[1])
                with caller, suppress(OSError):
                    caller.send(bytes([code if code >= 0 else 128 - code]))


def main(listener: socket.socket) -> None:
    stdin = open(0, "rb", buffering=0)  # noqa: SIM115 - It is unbuffered, or `select` would miss a line.
    settings = json.loads(stdin.readline())
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno(), warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Process 1 ignores a signal for which it has no handler.
    callers: dict[int, socket.socket] = {}
    groups: list[int] = []
    while True:
        watched: list[Any] = [stdin, listener, woken, *callers.values()]
        ready = select.select(watched, [], [])[0]
        if stdin in ready:
            if not (line := stdin.readline()):
                break
            settings = json.loads(line)
        for pid, caller in list(callers.items()):
            if caller in ready:  # OpenClaw killed the shell, on a timeout say.
                _kill(pid)
                callers.pop(pid).close()
        if woken in ready:
            woken.recv(4096)
            _reap(callers)
        if listener in ready:
            with suppress(OSError, EOFError, ValueError):
                caller = listener.accept()[0]
                groups.append(_start(caller, settings))
                callers[groups[-1]] = caller
    for group in groups:
        _kill(group)


if __name__ == "__main__":
    _yield_to_others(int(sys.argv[2]))
    print(flush=True)
    main(socket.socket(fileno=int(sys.argv[1])))
