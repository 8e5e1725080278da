import pytest

from profiler.llm.errors import Failure, classify


@pytest.mark.parametrize(
    ("said", "kind", "status"),
    [
        ("429 You exceeded your current quota.\ninsufficient_quota", "billing", 429),
        ("400 Your credit balance is too low to access the Anthropic API.", "billing", 400),
        ("402 Payment Required", "billing", 402),
        ("429 余额不足或无可用资源包", "billing", 429),
        ('429: {"error":{"code":429,"message":"Check your plan and billing details."}}', "rate_limit", 429),
        ("429 Rate limit reached: 500 requests a minute. Add a payment method under billing.", "rate_limit", 429),
        ("400 Invalid 'name': must be at most 512 characters", "bad_request", 400),
        ('Auth profile "google:default" is temporarily unavailable for google/gemini.', "other", None),
        ("400 The request timed out in field `timeout`", "bad_request", 400),
        ('{"error": {"message": "at most 512 characters", "type": "invalid_request_error"}}', "bad_request", None),
        ("API Error: 422 max_tokens: 500 is too small", "bad_request", 422),
        ("400 API key not valid. Please pass a valid API key.", "auth", 400),
        ("403 Your key may not use this model", "auth", 403),
        ("400 prompt is too long: 214000 tokens > 200000 maximum", "context_overflow", 400),
        ("404 The model `gpt-429` does not exist", "unknown", 404),
        ("p/m request failed (provider internal error, HTTP 500).", "server", 500),
        ("503 No credit is lost by this; try again", "server", 503),
        ("The AI service is temporarily overloaded.", "server", None),
        ("connect ECONNREFUSED 127.0.0.1:443", "connection", None),
        ("The reply has 404 words", "other", None),
    ],
)
def test_errors_are_told_apart(said, kind, status):
    assert classify(said) == Failure(kind, status)
