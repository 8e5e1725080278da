from dataclasses import dataclass
from datetime import date
from random import Random

from _answers import redrawn
from _cast import as_csv, digits, written
from _deliverables import Rows, Table, tabulated
from _office import crowd, days, messy_date, places
from taskkit import Case, Page

TITLE = "几经修改的租房补贴"
TITLE_EN = "Apply a subsidy that was amended, corrected and repealed"
CATEGORY = "research"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_DEGREES = ("本科", "硕士", "博士")
_OTHER_NOTICES = (
    "创业担保贷款贴息",
    "技能提升补贴",
    "高温津贴标准",
    "见习基地认定",
    "公租房轮候",
    "职称评审安排",
    "失业保险稳岗返还",
    "人才公寓物业费",
    "博士后工作站资助",
    "窗口办公时间",
)


def _month(day: date) -> int:
    """Count months so that January 2025 is 1."""
    return (day.year - 2025) * 12 + day.month


@dataclass(frozen=True)
class Employee:
    name: str
    degree: int
    born: date
    hired: date
    left: date | None
    bought: date | None
    district: str
    rent: int
    used: int


@redrawn
def make(rng: Random) -> Case:
    city, neighbour, east, west, south = places(rng, 5)
    rates, rise, top_up = (
        [rng.randrange(n, n + 300, 50) for n in (500, 900, 1500)],
        rng.choice([150, 250]),
        rng.choice([200, 300]),
    )
    raised, capped, uncapped, widened = rng.randint(4, 6), rng.randint(8, 9), rng.randint(14, 16), rng.randint(10, 12)
    numbers = sorted(rng.sample(range(3, 60), 6))
    base, first, second, third, fourth = (
        f"{city}人社〔{year}〕{n}号" for year, n in zip((2024, 2025, 2025, 2025, 2026), numbers, strict=False)
    )
    local = f"{east}区府〔2025〕{numbers[-1]}号"

    def notice(title: str, day: date, text: str, office: str = f"{city}市人力资源和社会保障局") -> Page:
        return Page(
            f"https://rsj.shi.example/wj/{digits(rng, 6)}",
            title,
            f"发布单位：{office}\n发布日期：{written(day)}\n{text}",
        )

    documents = [
        notice(
            f"{city}市青年人才租房补贴办法",
            date(2024, 12, 10),
            f"""{base}
第一条　本办法自2025年1月1日起施行，补贴按自然月计发。
第二条　补贴对象为具有本科及以上学历的在职人员。入职当日，本科、硕士应未满 30 周岁，博士应未满 35 周岁，生日当天即满一岁。
第三条　每月标准为本科 {rates[0]} 元、硕士 {rates[1]} 元、博士 {rates[2]} 元。
第四条　15 日及以前入职的，从入职当月起计发；其后入职的，从次月起计发。本办法施行前入职的，从施行当月起计发。
第五条　离职的，发至离职当月。在本市购房的，发至购房的上一个月。
第六条　每人累计不超过 24 个月，本办法施行前已领取的月数一并计算。
第七条　每月补贴不超过本人当月房租。
第八条　各区可以另行给予配套补贴。""",
        ),
        notice(
            "关于调整部分人才待遇标准的通知",
            date(2025, raised - 1, 18),
            f"{first}\n一、见习补贴每月提高 100 元。\n二、自2025年{raised}月起，{base}第三条中本科、硕士的标准各提高 {rise} 元。\n三、该文第五条中的“发至离职当月”改为“15 日及以前离职的发至上月，其后离职的发至当月”，适用于2025年7月1日及以后离职的人员。",
        ),
        notice(
            "勘误",
            date(2025, raised - 1, 25),
            f"{first}第二项中的“本科、硕士”系排印错误，应为“硕士、博士”。其余内容不变。",
        ),
        notice(
            "关于规范财政补贴发放的通知",
            date(2025, capped - 1, 9),
            f"{second}\n自2025年{capped}月起：\n一、{base}第七条中的“当月房租”改为“当月房租的 60%”。\n二、该文第六条的期限，博士延长至 36 个月；此前已领满而停发的，自该月起恢复，停发的月份不补。",
        ),
        notice(
            "关于扩大人才政策覆盖面的通知",
            date(2025, widened - 1, 12),
            f"{third}\n{base}第二条中，硕士的年龄条件放宽为与博士相同。此前已入职、因此新符合条件的，自2025年{widened}月起计发，以前的月份不补。",
        ),
        notice(
            "关于公布文件清理结果的决定",
            date(2026, uncapped - 13, 20),
            f"{fourth}\n自2026年{uncapped - 12}月起：\n一、{city}人社〔2023〕71号全文废止。\n二、{second}第一项停止执行，恢复原规定；其余各项继续有效。\n三、{first}继续有效。",
        ),
        notice(
            "青年人才租房补贴办法（修订草案）公开征求意见",
            date(2026, 3, 3),
            "拟自2026年5月起，将各档标准提高 500 元，并取消累计月数的限制。正式文件另行发布。",
        ),
        notice(
            f"{east}区人才安居配套措施",
            date(2025, 5, 22),
            f"{local}\n自2025年6月起，租住在本区、当月领取市级租房补贴的硕士和博士，区里每月另补 {top_up} 元。市、区两级合计不超过本人当月房租，超出的从区级补贴中扣减。",
            f"{east}区政府",
        ),
        notice(
            f"{east}区关于安居配套措施的补充通知",
            date(2025, 12, 15),
            f"自2026年1月起，{local}的对象扩大到本科，本科按该文金额的一半发放。",
            f"{east}区政府",
        ),
        notice(
            f"{west}区青年安居补贴通知",
            date(2025, 2, 14),
            "2025年3月至12月，租住在本区、当月领取市级租房补贴的人员，区里每月按其当月实领市级补贴的 20% 另行补贴，不受房租限制。仅限2025年1月1日及以后入职的人员。",
            f"{west}区政府",
        ),
        notice(
            f"{west}区关于延续部分惠企政策的通告",
            date(2025, 12, 26),
            "本区的青年安居补贴延续三个月，期满不再延续。企业用电补贴延续一年。",
            f"{west}区政府",
        ),
    ]
    documents += [
        notice(
            f"关于{topic}的通知",
            rng.choice(days(date(2025, 1, 6), date(2026, 6, 1))),
            f"现就{topic}有关事项通知如下：申报材料改为网上提交，办理时限缩短为 {rng.randint(5, 15)} 个工作日。",
        )
        for topic in _OTHER_NOTICES
    ]
    rng.shuffle(documents)
    lists = [f"https://rsj.shi.example/wj/list-{n}" for n in (1, 2, 3)]
    pages = [
        *documents,
        *(
            Page(
                url,
                f"{city}市及各区人才政策文件库（第 {n + 1} 页）",
                "\n".join(
                    [
                        *(f"{page.title} {page.url}" for page in documents[n::3]),
                        f"本库收录全部现行及历史文件，共 3 页：{' '.join(lists)}",
                    ]
                ),
            )
            for n, url in enumerate(lists)
        ),
        Page(
            "https://zhaopin.example/gl/7",
            f"{city}市租房补贴最新标准一文看懂",
            f"2026年5月 求职攻略\n本科每月 {rates[0] + rise + 500} 元，硕士 {rates[1] + rise + 500} 元，不限月数，{south}区还另补 400 元！",
        ),
        Page(
            "https://rsj.linshi.example/wj/1",
            f"{neighbour}市青年人才租房补贴办法",
            "本科每月 800 元，硕士 1200 元，博士 2000 元，最长 36 个月。",
        ),
    ]
    staff = []
    for name in crowd(rng, 45):
        hired = date(rng.choice([2023, 2024, 2025, 2025, 2026]), rng.randint(1, 5), rng.choice([3, 15, 16, 24]))
        age = rng.choice([24, 26, 28, 29, 30, 32, 35])
        born = date(hired.year - age, hired.month, hired.day + rng.choice([-1, 0, 1]))
        ends = [
            day
            for day in days(date(2025, 3, 1), date(2026, 6, 28))
            if day.day in (8, 15, 16, 27) and _month(day) > _month(hired) + 1
        ]
        left, bought = (rng.choice(ends) if ends and rng.random() < share else None for share in (0.25, 0.15))
        staff.append(
            Employee(
                name,
                rng.randrange(3),
                born,
                hired,
                left,
                bought,
                rng.choice([east, east, west, west, south]),
                rng.randrange(1000, 3000, 50),
                rng.randint(1, -_month(hired)) if hired.year < 2025 and age < 30 else 0,
            )
        )

    def monthly(one: Employee, mistake: str) -> list[tuple[float, float]]:
        age = one.hired.year - one.born.year - ((one.hired.month, one.hired.day) < (one.born.month, one.born.day))
        last = _month(one.bought) - 1 if one.bought else 99
        if one.left:
            last = min(last, _month(one.left) - (one.left >= date(2025, 7, 1) and one.left.day <= 15))
        used, amounts = one.used, []
        for month in range(1, 19):
            is_young = age < (35 if one.degree == 2 or (one.degree == 1 and month >= widened) else 30)
            if not (
                is_young
                and _month(one.hired) + (one.hired.day > 15) <= month <= last
                and used < (36 if one.degree == 2 and month >= capped else 24)
            ):
                amounts.append((0.0, 0.0))
                continue
            used += 1
            rate = rates[one.degree] + rise * (month >= raised and one.degree != (2 if mistake == "没看到勘误" else 0))
            is_capped = capped <= month and (month < uncapped or mistake == "没看到废止")
            amount, extra = min(rate, one.rent * 3 / 5 if is_capped else one.rent), 0.0
            if one.district == east and month >= 6:
                extra = min(top_up if one.degree else top_up / 2 * (month > 12), one.rent - amount)
            elif (
                one.district == west
                and 3 <= month <= (12 if mistake == "没看到延续" else 15)
                and one.hired.year >= 2025
            ):
                extra = amount / 5
            amounts.append((amount, extra))
        return amounts

    def solve(mistake: str) -> Rows:
        months = {one.name: monthly(one, mistake) for one in staff}
        return {
            name: [float(sum(month[level] for month in part)) for level in (0, 1) for part in (own[:12], own[12:])]
            for name, own in months.items()
        }

    def shown(day: date | None) -> str:
        return messy_date(rng, day) if day else ""

    roster = [
        [
            e.name,
            _DEGREES[e.degree],
            shown(e.born),
            shown(e.hired),
            shown(e.left),
            shown(e.bought),
            f"{e.district}区",
            e.rent,
            e.used,
        ]
        for e in staff
    ]
    return tabulated(
        f"今天是2026年7月6日。公司在{city}市，要替员工核对青年人才租房补贴有没有少发。请上网查清市里和各区的规定，按各月当时有效的规定，算出 员工.csv 里每个人应得多少。房租和住处在这段时间里都没变过。",
        Table(
            "补贴.csv",
            "姓名",
            "每人一行，没有补贴的写 0",
            {
                "去年市级": "2025年全年，元",
                "今年市级": "2026年1月至6月，元",
                "去年区级": "2025年全年，元",
                "今年区级": "2026年1月至6月，元",
            },
        ),
        solve,
        ["没看到勘误", "没看到废止", "没看到延续"],
        files={
            "员工.csv": as_csv(
                [
                    [
                        "姓名",
                        "学历",
                        "出生日期",
                        "入职日期",
                        "离职日期",
                        "在本市购房日期",
                        "租住地",
                        "月租",
                        "2025年以前已领月数",
                    ],
                    *roster,
                ]
            )
        },
        pages=pages,
    )
