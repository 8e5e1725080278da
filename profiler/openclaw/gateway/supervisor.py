"""Run a command for as long as standard input stays open, then end it and all that it started.

It runs as a script that leads a session of its own: `supervisor.py PSUTIL_FOLDER FOLDER COMMAND...`. The pipe closes
however the owner dies, so not even a SIGKILL leaves a gateway behind. FOLDER is removed too, unless the owner wrote a
byte to say that it is alive.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress

if __name__ == "__main__":
    sys.path.append(sys.argv.pop(1))

import psutil


def kill_process_tree(root: psutil.Process) -> None:
    with suppress(psutil.Error):
        tree = [root, *root.children(recursive=True)]
        root.terminate()
        psutil.wait_procs([root], timeout=5)
        for process in tree:
            with suppress(psutil.Error):
                process.kill()


def main(folder: str, command: list[str]) -> None:
    child = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    with suppress(BrokenPipeError):  # The owner may be dead already.
        os.write(1, b"%d\n" % child.pid)
    threading.Thread(target=child.wait, daemon=True).start()  # Reap it at once, so that its death is visible.
    owner_is_alive = os.read(0, 1)
    kill_process_tree(child)
    if not owner_is_alive:
        shutil.rmtree(folder, ignore_errors=True)
    if hasattr(os, "killpg"):  # If the gateway died first, its children are orphans, so kill the whole group.
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
