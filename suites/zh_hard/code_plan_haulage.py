from dataclasses import dataclass
from itertools import pairwise, product
from random import Random
from typing import NamedTuple

from _answers import redrawn
from _cast import as_csv
from _office import places
from _planning import CHAT, Cells, Plan, Rows, group_chat, labels, planned, require, require_once, whole
from taskkit import Case

TITLE = "给整车运输的车队排最少外包的线路"
TITLE_EN = "Route a haulage fleet so that the least is outsourced"
CATEGORY = "coding"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_TRUCKS, _YARDS, _LOADS_PER_TRUCK = 90, 24, 7
_HANDLING_MINUTES, _WINDOW_MINUTES = 20, 240
_SHIFT_MINUTES = 480, 720
_COMPETENT_LEFT_SHARE = 0.062


class Load(NamedTuple):
    origin: str
    destination: str
    earliest: int
    latest: int


class Truck(NamedTuple):
    home: str
    start: int
    end: int


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


@dataclass(frozen=True)
class Fleet:
    drive: dict[tuple[str, str], int]
    trucks: dict[str, Truck]
    loads: dict[str, Load]

    def work_minutes(self, load: Load) -> int:
        return _HANDLING_MINUTES + self.drive[load.origin, load.destination]

    def measure_left(self, cells: Cells) -> int:
        require_once((row[0] for row in cells), self.loads, "运单")
        routes: dict[str, dict[int, str]] = {}
        for code, name, cell in cells:
            turn = whole(cell, "顺序")
            require(name in self.trucks, f"{code} 交给能出车的车", name or "空")
            require(turn not in routes.setdefault(name, {}), f"{name} 的顺序不重复", f"两个 {turn}")
            routes[name][turn] = code
        left = dict(self.loads)
        for name, route in routes.items():
            truck = self.trucks[name]
            yard, now = truck.home, truck.start
            for _, code in sorted(route.items()):
                load = left.pop(code)
                now = max(now + self.drive[yard, load.origin], load.earliest)
                require(now <= load.latest, f"{code} 最晚 {_clock(load.latest)} 开始装货", _clock(now))
                yard, now = load.destination, now + self.work_minutes(load)
            now += self.drive[yard, truck.home]
            require(now <= truck.end, f"{name} 最晚 {_clock(truck.end)} 回到{truck.home}", _clock(now))
        return sum(map(self.work_minutes, left.values()))

    def plan_greedily(self) -> Rows:
        """Send out one truck after another, always to the load that it can begin soonest."""
        waiting, rows = dict(self.loads), []
        for name, truck in sorted(self.trucks.items()):
            yard, now, turn = truck.home, truck.start, 1
            while reachable := [
                (start, code)
                for code, load in waiting.items()
                if (start := max(now + self.drive[yard, load.origin], load.earliest)) <= load.latest
                and start + self.work_minutes(load) + self.drive[load.destination, truck.home] <= truck.end
            ]:
                start, code = min(reachable)
                load = waiting.pop(code)
                rows.append((code, name, turn))
                yard, now, turn = load.destination, start + self.work_minutes(load), turn + 1
        return rows


def draw(rng: Random) -> tuple[Fleet, list[tuple[str, str, int]]]:
    """Give each truck a round on which it never waits or runs empty, and end its shift when it gets home."""
    yards = [f"{name}仓" for name in places(rng, _YARDS)]
    points = dict(zip(yards, rng.sample(list(product(range(90), repeat=2)), _YARDS), strict=True))
    drive = {
        (a, b): 0 if a == b else 10 + abs(points[a][0] - points[b][0]) + abs(points[a][1] - points[b][1])
        for a, b in product(yards, repeat=2)
    }
    fleet, planted, codes = Fleet(drive, {}, {}), [], iter(labels(rng, "Y", _TRUCKS * _LOADS_PER_TRUCK))
    for name in labels(rng, "C", _TRUCKS):
        minutes = 0
        while not _SHIFT_MINUTES[0] <= minutes <= _SHIFT_MINUTES[1]:
            stops = rng.sample(yards, _LOADS_PER_TRUCK)
            legs = list(pairwise([*stops, stops[0]]))
            minutes = sum(drive[leg] + _HANDLING_MINUTES for leg in legs)
        now = rng.randrange(6 * 60, 8 * 60 + 1, 30)
        fleet.trucks[name] = Truck(stops[0], now, -(-(now + minutes) // 5) * 5)
        for turn, leg in enumerate(legs, 1):
            code, earliest = next(codes), (now - rng.randint(0, _WINDOW_MINUTES - 10)) // 10 * 10
            fleet.loads[code] = Load(*leg, earliest, earliest + _WINDOW_MINUTES)
            planted.append((code, name, turn))
            now += drive[leg] + _HANDLING_MINUTES
    return fleet, planted


@redrawn
def make(rng: Random) -> Case:
    fleet, planted = draw(rng)
    loads, trucks, yards = dict(fleet.loads), dict(fleet.trucks), sorted({yard for yard, _ in fleet.drive})
    (rebooked, booking), (diverted, trip) = rng.sample(list(loads.items()), 2)
    loads[rebooked] = booking._replace(earliest=booking.earliest - 90, latest=booking.latest - 90)
    loads[diverted] = trip._replace(destination=rng.choice([yard for yard in yards if yard not in trip]))
    cancelled, broken_down = f"Y{1001 + len(loads)}", f"C{1001 + len(trucks)}"
    loads[cancelled] = trip._replace(origin=trip.destination, destination=trip.origin)
    (early, shift), (repaired, other_shift) = rng.sample(list(trucks.items()), 2)
    trucks[early], trucks[broken_down] = shift._replace(end=shift.end + 60), other_shift._replace(home=shift.home)
    notices = [
        f"{repaired} 和 {broken_down} 都在修，那天出不了车",
        f"{rebooked} 的装货时间改成 {_clock(booking.earliest)} 至 {_clock(booking.latest)}",
        f"{cancelled} 货主取消了",
        f"{diverted} 改送{trip.destination}",
        f"{early} 的司机家里有事，要比表里早一小时收车",
        f"{repaired} 修好了，照表出车；另一辆还在等配件",
    ]
    load_rows = ([code, *load[:2], *map(_clock, load[2:])] for code, load in sorted(loads.items()))
    truck_rows = ([name, truck.home, *map(_clock, truck[1:])] for name, truck in sorted(trucks.items()))
    return planned(
        "请写程序给车队排月底那一天的线路。每张运单都是一整车货，自己拉不了的只能外包。"
        f"一张运单的工时是装卸的 {_HANDLING_MINUTES} 分钟加上起点到终点的车程，车程的分钟数见 车程.csv。"
        "每张自己拉的运单一行，每辆车的顺序从 1 起；外包的不用列。\n"
        "规定：\n1. 每辆车在出车时刻从自己的驻地出发，最晚在收车时刻回到驻地。\n"
        "2. 一张运单至多拉一次。一辆车做完一张才能去做下一张，中间可以空驶，空驶的车程查同一张表。\n"
        "3. 开始装货的时刻要在最早和最晚之间（含两端），到早了就等。从开始装货起过了这张运单的工时，车就在终点空出来。",
        {
            "运单.csv": as_csv([["运单号", "起点", "终点", "最早装货", "最晚装货"], *load_rows]),
            "车辆.csv": as_csv([["车号", "驻地", "出车", "收车"], *truck_rows]),
            "车程.csv": as_csv([["起点", *yards], *([a, *(fleet.drive[a, b] for b in yards)] for a in yards)]),
            CHAT: group_chat(rng, notices),
        },
        Plan("线路.csv", ("运单号", "车号", "顺序"), "外包工时的分钟数", fleet.measure_left),
        planted=planted,
        plain=fleet.plan_greedily(),
        competent=round(fleet.measure_left([]) * _COMPETENT_LEFT_SHARE),
        broken={
            "用了在修的车": [(code, broken_down if name == repaired else name, turn) for code, name, turn in planted],
            "不看装货时间": [(code, name, 100 - turn) for code, name, turn in planted],
            "拉了取消的单": [*planted, (cancelled, early, 99)],
        },
    )
