"""Put 22 computer-use items to SmolVLM-256M-Instruct, served by Transformers on loopback.

python -m benchmarks.vision_model PATH_TO_TRANSFORMERS [OPTION OF suite run ...]

That program comes with `pip install torch pillow transformers[serving]`, and the model must be in its cache.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

from profiler.openclaw.gateway.private_gateway import find_free_port
from profiler.suites.cua.dataset import SCENARIOS
from tests.support.cua_rig import items_of
from tests.support.rig import CLAWPROF

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _chosen() -> str:
    """The first three grounding and two information items of each scenario, and the first two easy trajectories."""
    items = items_of().values()
    groups = [(kind, scenario, most) for kind, most in (("grounding", 3), ("information", 2)) for scenario in SCENARIOS]
    picked = ([i.id for i in items if (i.kind, i.scenario) == group[:2]][: group[2]] for group in groups)
    return ",".join([*chain(*picked), *[item.id for item in items if item.difficulty == "easy"][:2]])


def main(program: str, *options: str) -> int:
    port = find_free_port()
    serve = [program, "serve", MODEL, "--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"]
    provider = {"baseUrl": f"http://127.0.0.1:{port}/v1", "models": [{"id": MODEL, "maxTokens": 128}]}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(serve, env=os.environ | {"HF_HUB_OFFLINE": "1"}, stdout=subprocess.DEVNULL) as server,
    ):
        try:
            while not _listens(port) and server.poll() is None:
                time.sleep(1)
            (models := Path(folder, "models.json")).write_text(json.dumps({"providers": {"local": provider}}))
            run = ["suite", "run", "cua", "--model-config", str(models), "--parallel", "1", "--timeout-multiplier", "3"]
            return subprocess.call([*CLAWPROF, *run, *(options or ("--task", _chosen()))])
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
