"""How many tokens a provider can fairly count for a text, whichever tokenizer it uses."""

import re

_CJK = re.compile(r"[^\x00-\u024f]")
_SYMBOL = re.compile(r"[^A-Za-z\u00c0-\u024f \u0250-\U0010ffff]")
# Each pair gives the tokens for a CJK character and for a Latin letter. Current vocabularies have about 0.7 and 0.2.
_MAX_RATES = (1.05, 0.33)
_MAX_RATES_BY_FAMILY = (
    (re.compile(r"claude|opus|sonnet|haiku", re.IGNORECASE), (1.5, 0.42)),
    # These models have few Chinese tokens or none, and spell a character as its bytes.
    (re.compile(r"llama|mi[sx]tral|smol|phi|olmo|falcon|granite|pythia|stablelm|gpt-?[23]", re.IGNORECASE), (3, 0.4)),
)
_MIN_RATES = (0.35, 0.12)


def estimate_token_range(text: str, model: str) -> tuple[float, float]:
    """Return the fewest and the most tokens that `text` can have. A digit or a symbol may be a token by itself."""
    cjk, symbols = len(_CJK.findall(text)), len(_SYMBOL.findall(text))
    letters = len(text) - cjk - symbols
    most = next((rates for family, rates in _MAX_RATES_BY_FAMILY if family.search(model)), _MAX_RATES)
    return cjk * _MIN_RATES[0] + (letters + symbols) * _MIN_RATES[1], cjk * most[0] + letters * most[1] + symbols
