"""Put a cost estimate into words."""

from ..core.cost_estimate import CostEstimate
from . import units
from .text import Translator


def describe_cost(cost: CostEstimate, say: Translator) -> str:
    ends = (cost.least_tokens, cost.most_tokens)
    suffix = "" if cost.least_tokens < cost.most_tokens else "_one"
    least, most = map(units.whole, ends)
    tokens = say(f"cost.tokens{suffix}", least=least, most=most)
    if not cost.usd_per_million:
        return say.sentences([tokens, say("cost.no_price")])
    least, most = (units.dollars(end * cost.usd_per_million / 1e6) for end in ends)
    return say.sentences([tokens, say(f"cost.usd{suffix}", least=least, most=most)])


def describe_token_limit(tokens: float, say: Translator) -> str:
    return say("cost.token_limit", tokens=units.whole(tokens))
