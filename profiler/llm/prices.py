"""List prices from the `genai-prices` library, whose data ships with it. Nothing is fetched."""

import functools

from .usage import TOKEN_KINDS, Prices, TokenUsage

# The library guesses a provider from any name that contains a known one, which would give a relay its maker's price.
_PROVIDERS = {
    "amazon-bedrock": "aws",
    "azure-openai-responses": "azure",
    "google-vertex": "google",
    "moonshot": "moonshotai",
    "xai": "x-ai",
}
_SAMPLE_TOKENS = 1000  # This is below the size at which any provider's higher price begins.


@functools.cache
def look_up_list_prices(provider: str, model: str) -> Prices | None:
    """Look up the dollars for a million tokens of each kind. The first call loads the library's data."""
    from genai_prices import Usage, calc_price

    provider, n = _PROVIDERS.get(provider, provider), _SAMPLE_TOKENS
    samples = (
        Usage(input_tokens=n),
        Usage(output_tokens=n),
        Usage(input_tokens=n, cache_read_tokens=n),
        Usage(input_tokens=n, cache_write_tokens=n),
    )
    try:
        found = [calc_price(sample, model, provider_id=provider) for sample in samples]
    except LookupError:
        return None
    prices = {kind: float(one.total_price * 1_000_000 / n) for kind, one in zip(TOKEN_KINDS, found, strict=True)}
    return prices if found[0].provider.id == provider and prices["input"] and prices["output"] else None


def compute_cost_usd(usage: TokenUsage, prices: Prices) -> float:
    """Compute the cost. Cached tokens cost as much as fresh ones, unless they have a price of their own."""
    counts = (usage.input, usage.output, usage.cache_read, usage.cache_write)
    return sum(n * prices.get(kind, prices["input"]) for n, kind in zip(counts, TOKEN_KINDS, strict=True)) / 1e6
