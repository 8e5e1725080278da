"""Run the benchmark against SmolLM2 in Ollama, and check our decode speed against Ollama's own counters.

python -m benchmarks.real_model PATH_TO_OLLAMA FOLDER_WITH_THE_MODEL [FILE_TO_SAVE_THE_RESULT_AS]

python -m benchmarks.real_model --prediction PATH_TO_OLLAMA FOLDER_WITH_THE_MODEL

The second form holds a prediction of `ab` against the gain that is then measured. The folder holds the safetensors of
HuggingFaceTB/SmolLM2-135M-Instruct.
"""

import http.client
import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from benchmarks.experiments import compare_prediction_for_clock
from profiler.core.json_access import Json
from profiler.openclaw.gateway.private_gateway import find_free_port
from tests.support.rig import running, stopped

MODEL = "smollm2-135m"


@contextmanager
def _ollama(program: str, weights: Path) -> Iterator[int]:
    port = find_free_port()
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
        Path(home, "Modelfile").write_text(f"FROM {weights}\n")
        with subprocess.Popen(
            [program, "serve"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as server:
            try:
                time.sleep(3)
                subprocess.run([program, "create", MODEL], env=env, cwd=home, capture_output=True, check=True)
                yield port
            finally:
                server.terminate()


@contextmanager
def _relay(port: int, counters: list[Json]) -> Iterator[str]:
    """Passes every line on at once, and keeps the last of each chat, which has the counters."""

    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as upstream, suppress(ConnectionError):
                upstream.request(self.command, self.path, body)
                response = upstream.getresponse()
                self.send_response(response.status)
                self.send_header("Content-Type", response.headers.get("Content-Type", ""))
                self.end_headers()
                for line in response:
                    self.wfile.write(line)
                    if self.path == "/api/chat" and b"eval_duration" in line:
                        counters.append(json.loads(line))

        do_GET = do_POST

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _settings(url: str, max_tokens: int = 300) -> Json:
    """The model cannot call tools, and has room for only a small prompt."""
    model: Json = {"id": MODEL, "name": MODEL, "contextWindow": 8192, "maxTokens": max_tokens}
    model["compat"] = {"supportsTools": False}
    return {
        "models": {"providers": {"local": {"baseUrl": url, "api": "ollama", "apiKey": "unused", "models": [model]}}},
        "agents": {"defaults": {"model": {"primary": f"local/{MODEL}"}, "skipBootstrap": True, "skills": []}},
    }


def main(program: str, weights: str, save_as: str = "") -> None:
    counters: list[Json] = []
    with (
        _ollama(program, Path(weights).resolve()) as port,
        _relay(port, counters) as url,
        running(settings=lambda _: _settings(url)) as rig,
    ):
        done = rig.cli("run", "--prompts", "en")
        print(done.stderr, done.stdout)
        metrics = rig.latest()
        if save_as:
            shutil.copy(max(rig.results.glob("*.json")), save_as)
    ran = (sample for sample in metrics["samples"] if sample["turn"])
    calls = [(sample["test"], call) for sample in ran for call in sample["turn"]["calls"]]
    if any(call["output_tokens"] not in (None, c["eval_count"]) for (_, call), c in zip(calls, counters, strict=True)):
        raise RuntimeError("Our calls and Ollama's do not pair up.")
    speeds = [
        c["eval_count"] / c["eval_duration"] * 1e9 for (test, _), c in zip(calls, counters, strict=True) if test == "1"
    ]
    ours, theirs = metrics["decode_tok_s"], median(speeds)
    print(f"decode_tok_s {ours}; Ollama's eval_count / eval_duration {theirs:.2f}; {ours / theirs - 1:+.1%}")


def check_prediction(program: str, weights: str) -> None:
    with (
        _ollama(program, Path(weights).resolve()) as port,
        stopped(settings=lambda _: _settings(f"http://127.0.0.1:{port}", max_tokens=40)) as rig,
    ):
        compare_prediction_for_clock(rig, rounds=2)


if __name__ == "__main__":
    if sys.argv[1] == "--prediction":
        check_prediction(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
