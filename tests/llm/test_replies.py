"""Reading a model's reply."""

import json

import pytest

from profiler.llm.replies import parse_openai


@pytest.mark.parametrize(
    "cache",
    [{"prompt_tokens_details": {"cached_tokens": 80}}, {"cached_tokens": 80}, {"prompt_cache_hit_tokens": 80}],
    ids=["OpenAI", "Moonshot", "DeepSeek"],
)
def test_cached_tokens_are_not_counted_as_fresh_ones(cache):
    reply = {"choices": [{"message": {"content": "Hi."}}], "usage": {"prompt_tokens": 100} | cache}
    usage = parse_openai(json.dumps(reply)).usage
    assert (usage.input_tokens, usage.cache_read_tokens) == (20, 80)
