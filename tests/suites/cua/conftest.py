import json
from contextlib import contextmanager

import pytest

from profiler.simulator.server import Simulator
from tests.support.cua_datasets import replies_file
from tests.support.suite_rig import MODEL_KEY, instant


@contextmanager
def configured_model(home):
    """A loopback model, which the OpenClaw config of that home names."""
    with Simulator(instant()) as server:
        described = {"id": "seer", "input": ["text", "image"], "cost": {"input": 2, "output": 10}}
        provider = {"baseUrl": f"{server.url}/v1", "apiKey": MODEL_KEY, "models": [described]}
        settings = {"models": {"providers": {"local": provider}}, "agents": {"defaults": {"model": "local/seer"}}}
        (home / ".openclaw").mkdir()
        (home / ".openclaw" / "openclaw.json").write_text(json.dumps(settings))
        yield server


@pytest.fixture
def model(tmp_path):
    with configured_model(tmp_path) as server:
        yield server


@pytest.fixture
def run(clawprof, model, tmp_path):
    def go(*options, name="r"):
        return clawprof("suite", "run", "cua", "--output", tmp_path, "--run-name", name, "--json", *options)

    return go


@pytest.fixture
def grade(clawprof, tmp_path):
    def go(dataset, replies, *options, name="r"):
        path = replies_file(tmp_path / "replies.jsonl", replies) if isinstance(replies, dict | list) else replies
        where = ["--dataset", dataset] if dataset else []
        places = ("--replies", path, "--output", tmp_path, "--run-name", name)
        return clawprof("suite", "grade", "cua", *where, *places, "--json", *options)

    return go
