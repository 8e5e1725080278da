from dataclasses import dataclass
from datetime import date
from random import Random

from _answers import redrawn
from _cast import after, as_csv, people
from _inference import Conditions, happens, predicted, yes_or_no
from _office import crowd, days, places
from taskkit import Case

TITLE = "库存里哪些批次会检不合格"
TITLE_EN = "Predict which batches in stock will fail inspection"
CATEGORY = "data_processing"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_SPAN = days(date(2026, 3, 1), date(2026, 11, 15))
_INSPECTED_DAYS = 180
_MACHINES = "ABCDEF"
_PRODUCTS = ("面板", "底座", "卡扣", "齿轮", "瓶盖", "托盘", "手柄", "灯罩")
_COLOURS = ("黑", "白", "灰", "红", "蓝", "绿")


@dataclass(frozen=True)
class Batch:
    operator: str
    product: str
    colour: str
    lot: str
    pieces: int
    heat: int
    store: str


@redrawn
def make(rng: Random) -> Case:
    staff, fitters, suppliers = crowd(rng, 24), people(rng, 4), places(rng, 12)
    cold_product, heavy, fragile = rng.sample(_PRODUCTS, 3)
    shed = rng.choice("东西南北")
    order = rng.sample(_MACHINES, 6)
    partner = {machine: order[at ^ 1] for at, machine in enumerate(order)}
    weather = {
        day: (rng.choice([0, 0, 0, rng.randint(2, 40)]), rng.randint(14, 27))
        for day in days(after(_SPAN[0], -20), after(_SPAN[-1], 2))
    }
    lots = {
        f"L{1000 + at * 4 + n}": (rng.choice(suppliers), day, rng.choice(["厢车", "平板车"]), rng.randint(18, 26))
        for at, day in enumerate(weather)
        for n in range(4)
    }
    lot_names, scorch_limit = list(lots), rng.randrange(7000, 8000, 500)
    slots: list[dict[str, Batch]] = []
    crew: list[str] = []
    for at in range(6 * len(_SPAN)):
        crew = crew if at % 2 else rng.sample([name for name in staff if name not in crew], 6)
        slots.append(
            {
                machine: Batch(
                    operator,
                    rng.choice(_PRODUCTS),
                    rng.choice(_COLOURS),
                    lot_names[(at // 6 + 20 - rng.randint(1, 16)) * 4 + rng.randrange(4)],
                    rng.randrange(200, 1500, 50),
                    rng.randint(205, 245),
                    rng.choice("东西南北"),
                )
                for machine, operator in zip(_MACHINES, crew, strict=True)
            }
        )
    slots.append({})
    rows: list[list[object]] = []
    services: list[list[object]] = []
    past, held_out = list[tuple[Conditions, bool]](), dict[str, Conditions]()
    scorched, serviced = dict.fromkeys(_MACHINES, 0), dict.fromkeys(_MACHINES, 0)
    last_made: dict[tuple[str, str], Batch] = {}
    for at, running in enumerate(slots[:-1]):
        day, hour, before = _SPAN[at // 6], at % 6 * 4, slots[max(at - 1, 0)]
        for machine, batch in running.items():
            if hour == 0 and (at == 0 or rng.random() < ((at - serviced[machine]) / 60) ** 2):
                scorched[machine], serviced[machine] = 0, at
                services.append([f"{day} 00:00", machine, rng.choice(fitters), rng.randrange(10, 30)])
            supplier, arrived, lorry, melt = lots[batch.lot]
            cabinet = _MACHINES[:3] if machine in _MACHINES[:3] else _MACHINES[3:]
            habit = last_made.get((batch.operator, batch.product), batch)
            conditions = {
                "一家供应商的料上夜班": (supplier == suppliers[0], hour < 8),
                "一种产品料温偏低": (batch.product == cold_product, batch.heat < 212),
                "雨天用平板车送来又久放的料": (weather[arrived][0] > 0, lorry == "平板车", (day - arrived).days > 13),
                "换料后熔指跳变而料温没跟着调": (
                    abs(melt - lots[before[machine].lot][3]) >= 6,
                    abs(batch.heat - before[machine].heat) <= 3,
                ),
                "保养后高温件做多了再做白色": (scorched[machine] > scorch_limit, batch.colour == "白"),
                "同一配电柜的三台机一起升温的大批": (
                    all(running[one].heat > before[one].heat for one in cabinet),
                    batch.pieces >= 1300,
                ),
                "共用冷水机的邻机刚做完一种产品又逢高料温": (
                    before[partner[machine]].product == heavy,
                    batch.heat >= 240,
                ),
                "操作工上次做这种产品时料温高得多": (habit.heat - batch.heat >= 25, hour % 8 == 0),
                "一种产品被随后入库的货压坏": (
                    batch.product == fragile,
                    sum(one.pieces for one in slots[at + 1].values() if one.store == batch.store) > 2400,
                ),
                "入一个库的次日骤然降温": (batch.store == shed, weather[day][1] - weather[after(day, 1)][1] >= 9),
            }
            scorched[machine] += batch.pieces * (batch.heat >= 235)
            last_made[batch.operator, batch.product] = batch
            key, inspected = f"P{10_001 + len(rows)}", at < 6 * _INSPECTED_DAYS
            if inspected:
                past.append((conditions, happens(rng, conditions)))
            else:
                held_out[key] = conditions
            result = yes_or_no(past[-1][1]) if inspected else ""
            rows.append([key, f"{day} {hour:02}:00", machine, *vars(batch).values(), result])
    return predicted(
        rng,
        "我们是注塑厂，六台机三班倒（0 点、8 点、16 点接班），每批做四小时，做完入库。生产记录.csv 里“不合格”一列空着的批次还没来得及检，"
        "客户催着发货。请从检过的批次和当前目录的其他记录里找出不合格的原因，判断每个没检的批次会不会不合格。",
        "批号",
        "不合格",
        past,
        held_out,
        {
            "生产记录.csv": as_csv(
                [["批号", "开工", "机台", "操作工", "产品", "颜色", "料批", "件数", "料温", "仓库", "不合格"], *rows]
            ),
            "来料.csv": as_csv([["料批", "供应商", "到货日", "车型", "熔指"], *([k, *v] for k, v in lots.items())]),
            "天气.csv": as_csv([["日期", "降水毫米", "最低气温"], *([k, *v] for k, v in weather.items())]),
            "保养.csv": as_csv([["完工", "机台", "维修工", "用时分钟"], *services]),
            "人员.csv": as_csv(
                [["姓名", "年龄", "工龄"], *([n, rng.randint(28, 52), rng.randint(0, 9)] for n in sorted(staff))]
            ),
            "设备.csv": as_csv(
                [
                    ["机台", "吨位", "配电柜", "冷水机"],
                    *(
                        [m, rng.choice([160, 200, 250]), n // 3 + 1, order.index(m) // 2 + 1]
                        for n, m in enumerate(_MACHINES)
                    ),
                ]
            ),
        },
    )
