"""Serve the simulated model on loopback, to try a suite by hand: `python -m tests.support.serve_model REPLY`."""

import signal
import sys

from profiler.simulator.chat import Reply
from profiler.simulator.server import Simulator
from tests.support.suite_rig import instant

if __name__ == "__main__":
    behaviour = instant()
    behaviour.script = lambda _: Reply(sys.argv[1])
    with Simulator(behaviour) as model:
        print(f"--model simulated/paced --api-base {model.url}/v1", flush=True)
        signal.pause()
