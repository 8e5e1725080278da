"""Invents people's names, many of which differ in one character."""

import random
from itertools import product

_FAMILY = "王李张刘陈杨赵黄周吴徐孙"
_GIVEN = ("子涵", "子轩", "雨欣", "雨桐", "思远", "思源", "佳怡", "佳宁", "志强", "志刚", "晓峰", "晓岚")


def invent_names(rng: random.Random, count: int) -> list[str]:
    return rng.sample([family + given for family, given in product(_FAMILY, _GIVEN)], count)
