from dataclasses import dataclass
from datetime import date
from random import Random

from _answers import redrawn
from _cast import after, brands, digits, spoken, written
from _deliverables import Rows, Table, tabulated
from taskkit import Case, Page

TITLE = "把六家公司的收入调成可比口径"
TITLE_EN = "Compare six firms with restated reports and different years"
CATEGORY = "research"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_PERIODS = ("第一季度报告", "半年度报告", "前三季度报告", "年度报告")
_FILLERS = (
    "报告期内，公司继续加大研发投入，新增专利 {n} 项。",
    "公司在手订单约 {n}00 万元，尚未确认收入。",
    "管理层预计下一季度储能收入环比增长约 {n}%，该预计不构成承诺。",
    "报告期内收到政府补助 {n} 万元，计入其他收益。",
    "经复核，上期管理费用中有 {n} 万元应列入销售费用，已作调整，不影响收入。",
)


def _first_day(quarter: int) -> date:
    """Quarter 0 is the first of 2024."""
    return date(2024 + quarter // 4, quarter % 4 * 3 + 1, 1)


def _name_span(first: int, last: int) -> str:
    end = after(_first_day(last + 1), -1)
    return f"{written(_first_day(first))}至{spoken(end) if end.year == _first_day(first).year else written(end)}"


@dataclass(frozen=True)
class Misstatement:
    quarter: int
    amount: int  # What the reports overstated.
    found: int  # The first report that is free of it.


@redrawn
def make(rng: Random) -> Case:
    firms = [f"{name}电气" for name in brands(rng, 6)]
    rates = {quarter: rng.randint(690, 735) / 100 for quarter in range(-4, 9)}
    pages = [
        Page(
            "https://waihui.example/avg",
            "美元兑人民币季度平均汇率（外汇交易中心）",
            "\n".join(
                f"{_name_span(q, q)}：平均 {rate:.2f}，期末 {rate + rng.randint(-9, 9) / 100:.2f}"
                for q, rate in rates.items()
            ),
        )
    ]
    sales: dict[str, dict[int, int]] = {}
    inner: dict[str, dict[int, int]] = {}
    errors: dict[str, list[Misstatement]] = {}
    foreign = firms[4:]
    for firm, offset, style in zip(
        firms, (0, 1, 2, 3, 0, 1), rng.sample(["对外", "含内部", "改口径"] * 2, 6), strict=True
    ):
        quarters, site = range(offset - 4 if offset else 0, 9), f"https://ir.firm{firms.index(firm) + 1}.example"
        sales[firm] = own = {q: rng.randint(3000, 9000) + 300 * q for q in quarters}
        inner[firm], chargers = ({q: rng.randint(150, 900) for q in quarters} for _ in range(2))
        errors[firm] = [
            Misstatement(q, rng.choice([1, 1, -1]) * rng.randint(80, 600), min(q + rng.randint(1, 3), 8))
            for q in rng.sample(range(8), 2)
        ]
        currency, merged_from, reports = "美元" if firm in foreign else "元", rng.randint(4, 6), []
        for q in quarters:
            first = q - (q - offset) % 4
            span, published = range(first, q + 1), after(_first_day(q + 1), rng.randint(24, 50))
            external = sum(own[one] for one in span) + sum(
                e.amount for e in errors[firm] if e.quarter in span and q < e.found
            )
            unit, scale = rng.choice([("万", 1), ("千", 10), ("百万", 0.01)])

            def figure(wan: int, scale: float = scale) -> str:
                return f"{wan * scale:,.2f}".removesuffix(".00")

            lines, notes = (
                [f"光伏分部收入 {figure(rng.randint(4000, 9000) * len(span))}"],
                [filler.format(n=rng.randint(11, 60)) for filler in rng.sample(_FILLERS, 3)],
            )
            internal, charging = sum(inner[firm][one] for one in span), sum(chargers[one] for one in span)
            if style == "含内部":
                lines.append(f"储能分部收入 {figure(external + internal)}")
                notes.append(
                    f"分部收入含分部间交易。本报告期储能分部向光伏分部销售 {internal} 万{currency}，已在合并时抵销。"
                )
            elif style == "改口径" and q >= merged_from:
                lines.append(f"储能分部收入 {figure(external + charging)}")
                notes.append(
                    f"充电桩业务现已并入储能分部列报，本报告期整个期间均按此口径，其中充电桩收入 {charging} 万{currency}。分部之间没有交易。"
                )
            else:
                lines += [f"储能分部收入 {figure(external)}", f"充电桩分部收入 {figure(charging)}"]
                notes.append("各分部收入均为对外收入。")
            for error in (e for e in errors[firm] if e.found == q):
                text = (
                    f"经自查，{_name_span(error.quarter, error.quarter)}的储能产品对外收入{'多' if error.amount > 0 else '少'}计了 {abs(error.amount)} 万{currency}。"
                    f"此前发布的报告凡涵盖该期间的均含此差错，不再重发；{written(published)}及以后发布的报告已是更正后的数字。"
                )
                if rng.random() < 0.6:
                    notes.append(text)
                else:
                    reports.append(
                        Page(
                            f"{site}/a/{digits(rng, 5)}",
                            f"{firm}董事会决议公告",
                            f"发布日期：{written(published)}\n一、同意续聘会计师事务所。\n二、{text}",
                        )
                    )
            rng.shuffle(notes)
            body = [
                f"发布日期：{written(published)}",
                f"报告期：{_name_span(first, q)}",
                f"分部情况（单位：{unit}{currency}）",
                *lines,
                "附注",
                *notes,
            ]
            reports.append(
                Page(
                    f"{site}/a/{digits(rng, 5)}",
                    f"{firm} {_first_day(first + 3).year}财年{_PERIODS[q - first]}",
                    "\n".join(body),
                )
            )
        pages += [
            *reports,
            Page(
                site,
                f"{firm}投资者关系：全部报告与公告",
                "\n".join(f"{page.title} {page.url}" for page in reversed(reports)),
            ),
        ]
    ranking = "\n".join(
        f"{firm}：约 {sum(sales[firm][q] + inner[firm][q] for q in range(4, 8)) * (7 if firm in foreign else 1) / 10_000:.1f} 亿元"
        for firm in firms
    )
    pages.append(
        Page("https://hangye.example/rank/2025", "2025年储能收入排行榜", f"行业自媒体整理，未经各公司确认。\n{ranking}")
    )

    def solve(mistake: str) -> Rows:
        def revenue(firm: str, quarter: int) -> float:
            amount = sales[firm][quarter] + inner[firm][quarter] * (mistake == "含了内部交易")
            amount += sum(e.amount for e in errors[firm] if e.quarter == quarter and mistake == "没看到更正")
            return amount * (rates[7 if mistake == "全年用了一个汇率" else quarter] if firm in foreign else 1)

        halves = {firm: [float(revenue(firm, q) + revenue(firm, q + 1)) for q in (0, 2, 4, 6)] for firm in firms}
        # With its unit written out, the figure would otherwise be read as yuan.
        return {
            firm: [(wan, f"{wan:.2f}万", f"{wan:.10g}万元", f"{wan:.2f}万元") for wan in own]
            for firm, own in halves.items()
        }

    return tabulated(
        f"今天是2026年6月15日。我们在做储能行业的对标，对象是{'、'.join(firms)}。请上网查出各家储能产品的对外收入（不含充电桩等其他业务），统一成自然年的半年度、人民币万元。"
        "以公司自己的披露为准，有更正的用更正后的数，并归到它实际所属的期间。外币按每个季度的平均汇率逐季折算。",
        Table(
            "对标.csv",
            "公司",
            "每家一行",
            {f"{year}{half}半年": "万元，保留两位小数" for year in (2024, 2025) for half in "上下"},
            aliases={firm: (firm[:2],) for firm in firms},
        ),
        solve,
        ["含了内部交易", "没看到更正", "全年用了一个汇率"],
        pages=pages,
    )
