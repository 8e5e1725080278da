"""What an attempt cost: by the prices file, else as the run recorded it, else by the present config."""

import functools
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core import reading
from ..core.errors import BadInput
from ..core.json_access import Json, get_dict, parse_number
from ..llm.usage import TOKEN_KINDS, Prices
from ..openclaw.config import config_file
from .entry import AttemptSpending, BoardEntry

CURRENCIES = ("USD", "CNY")
_MAX_PRICE = 1e6


@dataclass(frozen=True)
class Price:
    per_million: Prices
    currency: str

    def compute_per_attempt(self, spending: AttemptSpending) -> float | None:
        if not any(self.per_million.values()):
            return 0.0
        total = spending.usage.compute_cost(self.per_million)
        return None if total is None else total / spending.counted


@dataclass(frozen=True)
class PriceList:
    currency: str | None
    models: dict[str, Price]


@dataclass(frozen=True)
class AttemptCost:
    per_attempt: float
    source: str  # file, run or config


def _parse_currency(value: object, path: Path, key: str) -> str:
    if (name := str(value).strip().upper()) not in CURRENCIES:
        raise BadInput("prices_currency", path=path, key=key)
    return name


def _parse_amount(value: object, path: Path, key: str) -> float:
    if (amount := parse_number(value)) is None or not 0 <= amount <= _MAX_PRICE:
        raise BadInput("prices_amount", path=path, key=key, value=repr(value)[:40])
    return amount + 0.0


def _parse_price(model: str, stated: Any, currency: str | None, path: Path) -> Price:
    if unknown := [key for key in get_dict(stated) if key not in (*TOKEN_KINDS, "currency")]:
        raise BadInput(
            "prices_key", path=path, key=f"{model}.{unknown[0]}", known=", ".join((*TOKEN_KINDS, "currency"))
        )
    if not get_dict(stated).keys() >= {"input", "output"}:
        raise BadInput("prices_incomplete", path=path, model=model)
    kinds = {kind: _parse_amount(stated[kind], path, f"{model}.{kind}") for kind in TOKEN_KINDS if kind in stated}
    return Price(kinds, _parse_currency(stated.get("currency", currency), path, f"{model}.currency"))


def _refuse_repeats(text: str, path: Path) -> None:
    for pairs in reading.parse_key_value_pairs(text):
        if repeated := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
            raise BadInput("yaml_repeated", path=path, key=repeated[0])


def read_price_list(path: Path) -> PriceList:
    text = reading.read_text(path)
    is_json = path.suffix.lower() in (".json", ".json5") or text.lstrip().startswith("{")
    content = get_dict(reading.parse_json(text, path) if is_json else reading.parse_yaml(text, path, as_words=True))
    if is_json:
        _refuse_repeats(text, path)
    currency = _parse_currency(content.pop("currency"), path, "currency") if "currency" in content else None
    if not content:
        raise BadInput("prices_empty", path=path)
    return PriceList(
        currency, {name.strip(): _parse_price(name, stated, currency, path) for name, stated in content.items()}
    )


class Pricing:
    def __init__(self, price_list: PriceList | None, currency: str | None, rate: float | None) -> None:
        self.price_list, self.rate = price_list, rate
        self.currency = currency or (price_list and price_list.currency) or "USD"
        self.converted = False
        self.config_problem: BadInput | None = None

    @functools.cached_property
    def _config(self) -> Json:
        try:
            return config_file.load().data
        except BadInput as problem:
            self.config_problem = problem
            return {}

    def _find_configured_price(self, model: str) -> Price | None:
        kinds = config_file.get_prices(config_file.find_model_entry(self._config, model))
        return Price(kinds, "USD") if kinds else None

    def _convert(self, amount: float, currency: str, model: str) -> float:
        if currency == self.currency or not amount:
            return amount
        if self.rate is None:
            raise BadInput("board_rate", model=model, found=currency, wanted=self.currency)
        self.converted = True
        return amount * self.rate if currency == "USD" else amount / self.rate

    def compute_cost(self, entry: BoardEntry) -> AttemptCost | None:
        spending, model = entry.spending, entry.model
        price = self.price_list.models.get(model) if self.price_list else None
        if price and (amount := price.compute_per_attempt(spending)) is not None:
            return AttemptCost(self._convert(amount, price.currency, model), "file")
        if (usd := spending.usage.cost_usd or 0) > 0:
            return AttemptCost(self._convert(usd / spending.counted, "USD", model), "run")
        if (
            spending.has_tokens
            and (price := self._find_configured_price(model))
            and (amount := price.compute_per_attempt(spending))
        ):
            return AttemptCost(self._convert(amount, "USD", model), "config")
        return None
