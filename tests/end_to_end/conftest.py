import signal
import time
from dataclasses import replace

import pytest

from profiler.openclaw.releases import PINNED_VERSION
from profiler.simulator import answers
from profiler.simulator.behaviour import Behaviour
from profiler.simulator.chat import Reply
from tests.support.rig import running

# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

QUICK = Behaviour(tokens_per_s=200, first_token_s=0.2, search_s=0.1)


def failing_providers(model):
    """One for each status, since OpenClaw shuns a provider for a while after it has failed."""
    provider = {"baseUrl": f"{model.url}/v1", "apiKey": "sk-planted-key", "api": "openai-completions"}
    statuses = ("401", "429", "500")
    return {"models": {"providers": {f"p{s}": provider | {"models": [{"id": s, "name": s}]} for s in statuses}}}


def fails_by_model_name(request):
    return Reply(status=int(request.model)) if request.model.isdigit() else answers.answer_benchmark(request)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found


def reset(rig):
    rig.model.behaviour = replace(QUICK)
    rig.model.served.clear()
    return rig


@pytest.fixture(scope="session")
def newest_gateway():
    with running(PINNED_VERSION, replace(QUICK), failing_providers) as rig:
        rig.chat("hello")
        yield rig


@pytest.fixture
def rig(newest_gateway):
    yield reset(newest_gateway)
    newest_gateway.cli("stop")
