"""Put a fifth of the computer-use items to SmolVLM-256M-Instruct, served by Transformers on loopback.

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
from pathlib import Path

from profiler.openclaw.private import free_port

from .rig import CLAWPROF

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def main(program: str, *options: str) -> int:
    port = free_port()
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
            return subprocess.call([*CLAWPROF, *run, *(options or ("--variant", "core"))])
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
