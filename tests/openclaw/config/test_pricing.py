import pytest

from profiler.openclaw.config.pricing import PriceBook
from profiler.openclaw.events.messages import decode_messages
from tests.support.samples import write

ZERO = {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0}


def configured(provider, model, cost):
    return {"models": {"providers": {provider: {"models": [{"id": model, "cost": cost}]}}}}


@pytest.fixture
def root(tmp_path):
    models = [{"id": "gpt-4o", "cost": {"input": 7, "output": 70}}, {"id": "gpt-4o-mini", "cost": ZERO}]
    manifest = {"modelCatalog": {"providers": {"openai": {"models": models}}}}
    write(tmp_path / "dist/extensions/openai/openclaw.plugin.json", manifest)
    return tmp_path


def test_the_recorded_cost_comes_first_then_the_config_the_catalogue_and_the_library(root):
    assert PriceBook({}, None).look_up("openai/gpt-4o")["input"] == 2.5
    assert PriceBook({}, root).look_up("openai/gpt-4o") == {"input": 7, "output": 70}
    book = PriceBook(configured("openai", "gpt-4o", {"input": 3, "output": 30}), root)
    assert book.look_up("openai/gpt-4o")["input"] == 3
    usage = {"input": 1000, "output": 10, "cost": {"input": 0.004, "output": 0.0004}}
    book.add_recorded_prices(
        decode_messages([{"role": "assistant", "provider": "openai", "model": "gpt-4o", "usage": usage}])
    )
    assert book.look_up("openai/gpt-4o") == {"input": 4, "output": 40}


def test_a_cost_of_zero_is_unknown(root):
    assert PriceBook(configured("openai", "gpt-4o", ZERO), root).look_up("openai/gpt-4o")["input"] == 7
    assert PriceBook({}, root).look_up("openai/gpt-4o-mini")["input"] == 0.15
    assert PriceBook(configured("relay", "gpt-4o", ZERO), root).look_up("relay/gpt-4o") is None


@pytest.mark.parametrize("model", ["ollama/llama3", "my-openai-relay/gpt-4o", "openrouter/auto", "openai/", "x"])
def test_a_local_model_a_relay_and_a_router_get_no_list_price(root, model):
    assert PriceBook({}, root).look_up(model) is None
