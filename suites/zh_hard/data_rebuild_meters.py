from datetime import date
from random import Random

from _cast import after, as_csv
from _inference import rebuilt
from _office import places
from taskkit import Case

TITLE = "从电量倒推每户接在哪台变压器上"
TITLE_EN = "Work out which transformer feeds each meter"
CATEGORY = "data_processing"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_TRANSFORMERS = ("T1", "T2", "T3", "T4")
_METERS = 200
# Least squares needs a day for each meter. Bounding the shares between 0 and 1 copes with the first two estates.
# The others need a method that uses the fact that a meter has exactly one transformer, such as expectation propagation.
_DAYS = (120, 84, 64, 54, 48, 45, 42, 40)
_FIRST_DAY = date(2026, 3, 1)


def _draw_usage(rng: Random, day_count: int) -> list[list[float]]:
    """Return each meter's daily kWh. A few shops use many times what a flat does."""
    seasons = [rng.uniform(0.85, 1.2) for _ in range(day_count)]
    levels = [2 * 40 ** (rank / _METERS) for rank in rng.sample(range(_METERS), _METERS)]
    return [[round(level * season * rng.lognormvariate(0, 0.35), 2) for season in seasons] for level in levels]


def make(rng: Random) -> Case:
    truth: dict[str, str] = {}
    groups: dict[str, list[str]] = {}
    files: dict[str, str] = {}
    numbers = iter(rng.sample(range(100_000, 1_000_000), _METERS * len(_DAYS)))
    for name, day_count in zip(places(rng, len(_DAYS)), _DAYS, strict=True):
        usage = {f"M{next(numbers)}": readings for readings in _draw_usage(rng, day_count)}
        truth |= {meter: rng.choice(_TRANSFORMERS) for meter in usage}
        dates = [after(_FIRST_DAY, offset) for offset in range(day_count)]
        totals = []
        for transformer in _TRANSFORMERS:
            fed = [readings for meter, readings in usage.items() if truth[meter] == transformer]
            totals.append([transformer, *(f"{sum(day) + rng.gauss(0, 0.1):.1f}" for day in zip(*fed, strict=True))])
        files[f"{name}苑/户表.csv"] = as_csv([["表号", *dates], *([meter, *usage[meter]] for meter in sorted(usage))])
        files[f"{name}苑/总表.csv"] = as_csv([["变压器", *dates], *totals])
        groups[f"{name}苑（{day_count} 天）"] = sorted(usage)
    first = next(iter(groups.values()))
    guessed = {meter: rng.choice(_TRANSFORMERS) for meter in truth}
    return rebuilt(
        f"供电所接管了八个小区，每个小区有四台变压器（{'、'.join(_TRANSFORMERS)}）和 {_METERS} 块户表，哪块表接在哪台上的档案丢了，又不能停电去试。"
        "每个小区的目录里有户表和变压器总表的日电量（度）。总表已扣掉线损，等于它带的各户之和，只差零点几度的计量误差。每块表只接一台变压器，期间没有改接，表号与接线无关。"
        "各小区装采集器有早有晚，天数都比户数少，不过对得上全部读数的接法只有一种。请把它找出来。验收时每个小区单算，对九成才算查清，查清的小区越多越好。",
        "户变关系.csv",
        "表号",
        "变压器",
        truth,
        groups,
        {
            "全写一台": dict.fromkeys(truth, _TRANSFORMERS[0]),
            "乱猜": guessed,
            "只查清天数最多的小区": guessed | {meter: truth[meter] for meter in first},
        },
        files,
    )
