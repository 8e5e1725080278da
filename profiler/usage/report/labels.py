"""Words and figures that several reports on real use share."""

from collections.abc import Mapping
from datetime import datetime

from ...core.json_access import Json
from ...render import charts, units
from ...render.text import Translator, plain
from ..bill import TokenSpending
from ..index.schema import SHOWN_ID_CHARS
from ..timeline import Kind


def format_time(at: float) -> str:
    return f"{datetime.fromtimestamp(at / 1000):%m-%d %H:%M}"


def format_iso(at: float) -> str:
    return datetime.fromtimestamp(at / 1000).astimezone().isoformat(timespec="seconds")


def format_cost(spent: TokenSpending, *, is_too_low: bool = False) -> str:
    if spent.usd is None:
        return ""
    return ("≥" if spent.unpriced_tokens or is_too_low else "") + units.dollars(spent.usd)


def format_amount(spent: TokenSpending, say: Translator, *, is_too_low: bool = False) -> str:
    """Give the cost, or the tokens where no price is known."""
    tokens = ("≥" if is_too_low else "") + units.whole(spent.tokens)
    return format_cost(spent, is_too_low=is_too_low) or say("weight.tokens", tokens=tokens)


def spending_as_json(spent: TokenSpending) -> Json:
    usd = None if spent.usd is None else round(spent.usd, 8)
    return {"tokens": spent.tokens, "usd": usd, "unpriced_tokens": spent.unpriced_tokens}


def name_job(job: str | None, names: Mapping[str, str], say: Translator) -> str:
    if job is None:
        return say("bill.unknown_job")
    return plain(names[job], 200) if job in names else say("bill.unnamed_job", id=job[:SHOWN_ID_CHARS])


def translate_headers(say: Translator, *names: str) -> list[str]:
    return [say(f"column.{name}") if name else "" for name in names]


def stack_kinds(ms_by_kind: dict[Kind, float], say: Translator, scale: float | None = None) -> list[charts.Bar]:
    parts = [(f"{kind}-span", say(f"part.{kind}"), ms) for kind, ms in ms_by_kind.items() if ms >= 0.5]
    return charts.stack_bars(parts, units.duration, scale)
