"""Larger casts than the default tier needs, and the chats and calendars that hold a task's facts."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from random import Random

from _cast import spoken, wide, written

_SURNAMES = "赵钱孙周吴郑冯陈褚卫蒋沈韩杨秦许吕施孔曹严魏陶姜"
_GIVEN_FIRST, _GIVEN_SECOND = "若知景语砚承书望予清言亦", "衡遥初棠秋屿禾舒安越蹊舟"
_PLACE_FIRST, _PLACE_SECOND = "澄栖砚霁屿棠砺沐汀朔槐芷", "岚禾川梧森溪舟衡野序汐岸"
_SMALL_TALK = (
    "食堂今天有红烧肉，去晚了就没了",
    "{name}的快递在门卫，记得去拿",
    "{day}下午园区消防演练，听到警报别慌",
    "打印机又卡纸了，已经报修，单号 {number}",
    "谁的车停在 {number} 号位？挡道了",
    "体检报告到了，{name}有空来领一下",
    "{day}停水两小时，提前接点水",
    "饮水机的滤芯换好了，花了 {number} 元，走的行政的账",
    "捡到一把伞，放在前台了",
    "{name}生日快乐！",
    "工会的电影票还剩几张，要的找{name}",
    "空调遥控器谁拿走了",
)


def crowd(rng: Random, count: int) -> list[str]:
    """Return up to 144 people. No two share a given name."""
    given = rng.sample([a + b for a in _GIVEN_FIRST for b in _GIVEN_SECOND], count)
    return [rng.choice(_SURNAMES) + name for name in given]


def places(rng: Random, count: int) -> list[str]:
    """Return up to 144 invented names for firms, roads and estates."""
    return rng.sample([a + b for a in _PLACE_FIRST for b in _PLACE_SECOND], count)


def days(first: date, last: date) -> list[date]:
    return [first + timedelta(offset) for offset in range((last - first).days + 1)]


def with_weekday(day: date) -> str:
    return f"{written(day)}（周{'一二三四五六日'[day.weekday()]}）"


def relative(rng: Random, day: date, today: date) -> str:
    """Name a day as someone speaking on `today` might. Weeks begin on Monday, and Sundays go by their date."""
    near = {-2: "前天", -1: "昨天", 0: "今天", 1: "明天", 2: "后天"}.get((day - today).days)
    weeks = ((day - timedelta(day.weekday())) - (today - timedelta(today.weekday()))).days // 7
    if near:
        return near
    if abs(weeks) <= 1 and 6 not in (day.weekday(), today.weekday()) and rng.random() < 0.7:
        return f"{'上本下'[weeks + 1]}周{'一二三四五六'[day.weekday()]}"
    return spoken(day)


def messy_date(rng: Random, day: date) -> str:
    return rng.choice([str(day), str(day), f"{day.year}/{day.month}/{day.day}", f"{day:%Y%m%d}", written(day)])


def messy_yuan(rng: Random, cents: int) -> str:
    plain = f"{cents / 100:.2f}"
    return rng.choice([plain, plain, f"{cents / 100:,.2f}", f"¥{cents / 100:,.2f}", wide(plain)])


def numeral(number: int) -> str:
    """Write 1 to 99 in Chinese."""
    tens, ones = divmod(number, 10)
    return ("", "十", *(f"{digit}十" for digit in "二三四五六七八九"))[tens] + ("", *"一二三四五六七八九")[ones]


def small_talk(rng: Random, names: Sequence[str], span: Sequence[date], count: int) -> list[tuple[date, str]]:
    lines = []
    for day in rng.choices(span, k=count):
        speaker, name = rng.sample(names, 2)
        text = rng.choice(_SMALL_TALK).format(name=name, day=spoken(day + timedelta(2)), number=rng.randint(12, 480))
        lines.append((day, f"{speaker}：{text}"))
    return lines


def chat_log(lines: Iterable[tuple[date, str]]) -> str:
    """Put messages under their days. Those of one day keep their order."""
    by_day: dict[date, list[str]] = {}
    for day, line in lines:
        by_day.setdefault(day, []).append(line)
    return "\n".join(f"—— {with_weekday(day)} ——\n" + "\n".join(by_day[day]) + "\n" for day in sorted(by_day))
