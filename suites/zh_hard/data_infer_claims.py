from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random

from _answers import redrawn
from _cast import after, as_csv, digits
from _inference import Conditions, happens, predicted, yes_or_no
from _office import crowd, days, places
from taskkit import Case

TITLE = "哪些报销单会被审计退回"
TITLE_EN = "Predict which claims the auditor will reject"
CATEGORY = "data_processing"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_SPAN = days(date(2026, 1, 5), date(2026, 10, 30))
_KINDS = ("招待", "住宿", "交通", "办公", "维修", "培训")
_DEPARTMENTS = ("销售", "采购", "工程", "研发", "售后", "市场", "行政", "质量")
_CITIES = ("澄州", "栖江", "砚山", "霁阳", "屿港")
_CLAIMS, _AUDITED = 8000, 5600


@dataclass(frozen=True)
class Claim:
    person: str
    spent: date
    filed: date
    shop: str
    yuan: int
    heads: int
    project: str
    approver: str
    invoice: int = 0


@redrawn
def make(rng: Random) -> Case:
    staff = crowd(rng, 96)
    department = {name: _DEPARTMENTS[at % 8] for at, name in enumerate(staff)}
    grade, contact = {name: rng.randint(1, 5) for name in staff}, {name: f"1{digits(rng, 10)}" for name in staff}
    shops = {f"{name}商行": (_KINDS[at % 6], rng.choice(_CITIES)) for at, name in enumerate(places(rng, 120))}
    names = list(shops)
    related = dict(zip(rng.sample(names, 14), rng.sample(staff, 14), strict=True))
    phone = {shop: contact[related[shop]] if shop in related else f"1{digits(rng, 10)}" for shop in shops}
    projects = {f"X{number}": (rng.choice(_CITIES), rng.choice(staff)) for number in range(11, 41)}
    project_names = list(projects)
    leave = [(name, start, after(start, rng.randint(2, 5))) for name in staff for start in rng.sample(_SPAN[::10], 4)]
    just_back = {(name, after(last, gap)) for name, _, last in leave for gap in (1, 2)}
    per_head, late, split = rng.randrange(650, 800, 50), rng.choice([35, 40]), rng.choice([3000, 3100, 3200])
    claims: list[Claim] = []
    for _ in range(_CLAIMS):
        person, approver = rng.sample(staff, 2)
        spent, wait = rng.choice(_SPAN), timedelta(int(rng.expovariate(1 / 12)))
        shop, yuan, project = rng.choice(names), rng.randint(80, 1990), rng.choice(project_names)
        claims.append(Claim(person, spent, spent + wait, shop, yuan, rng.randint(1, 8), project, approver))
    claims.sort(key=lambda one: one.filed)
    amounts = defaultdict[str, list[int]](list)
    for at, claim in enumerate(claims):
        if len(amounts[claim.person]) >= 2 and (both := sum(amounts[claim.person][-2:])) < 1990 and rng.random() < 0.04:
            claims[at] = replace(claim, yuan=both)
        amounts[claim.person].append(claims[at].yuan)
    counter = {shop: rng.randrange(10_000_000, 90_000_000) for shop in shops}
    for at, claim in sorted(enumerate(claims), key=lambda pair: pair[1].spent):
        counter[claim.shop] += rng.randint(5, 80)
        behind = rng.randint(200, 600) if rng.random() < 0.025 else 0
        claims[at] = replace(claim, invoice=counter[claim.shop] - behind)
    by_shop, by_day, by_project, by_person = (defaultdict[object, list[Claim]](list) for _ in range(4))
    for claim in claims:
        by_shop[claim.shop].append(claim)
        by_day[claim.person, claim.spent].append(claim)
        by_project[claim.project, shops[claim.shop][0], claim.spent].append(claim)
    rows: list[list[object]] = []
    past, held_out = list[tuple[Conditions, bool]](), dict[str, Conditions]()
    audited = set(rng.sample(range(_CLAIMS), _AUDITED))
    for at, claim in enumerate(claims):
        (kind, city), peers, own = shops[claim.shop], by_shop[claim.shop], by_person[claim.person]
        together = by_project[claim.project, kind, claim.spent]
        hotels = [o for o in by_day[claim.person, after(claim.spent, -1)] if shops[o.shop][0] == "住宿"]
        visits = [(claim.spent - o.spent).days for o in peers if o.person == claim.approver]
        approvers_last = by_person[claim.approver][-1:]
        conditions = {
            "招待费人均过高": (kind == "招待", claim.yuan > per_head * claim.heads),
            "拖得太久的大额单": ((claim.filed - claim.spent).days > late, claim.yuan > 1200),
            "商户电话是本部门同事的紧急联系电话": (
                claim.shop in related,
                department.get(related.get(claim.shop, "")) == department[claim.person],
            ),
            "发票号比该商户更早开出的还小的大额单": (
                any(o.invoice > claim.invoice and o.spent < claim.spent for o in peers),
                claim.yuan > 800,
            ),
            "同一项目同一天把一类开支拆开报": (len(together) > 1, sum(o.yuan for o in together) > split),
            "趁审批人休假刚回来两天提交的大额单": ((claim.approver, claim.filed) in just_back, claim.yuan > 1000),
            "审批人十天内在同一商户消费过": (bool(visits), any(0 <= gap <= 10 for gap in visits)),
            "前一晚住在别的城市": (bool(hotels), all(shops[o.shop][1] != city for o in hotels)),
            "审批人自己的上一张单也报在这个项目且金额更小": (
                any(o.project == claim.project for o in approvers_last),
                any(o.yuan < claim.yuan for o in approvers_last),
            ),
            "把本人前两张单加在一起又报一次": (len(own) >= 2, claim.yuan == sum(o.yuan for o in own[-2:])),
        }
        own.append(claim)
        key = f"B{10_001 + at}"
        if at in audited:
            past.append((conditions, happens(rng, conditions)))
        else:
            held_out[key] = conditions
        rows.append([key, kind, *vars(claim).values(), yes_or_no(past[-1][1]) if at in audited else ""])
    header = ["单号", "类别", "报销人", "发生日", "提交日", "商户", "金额", "人数", "项目", "审批人", "发票号", "退回"]
    return predicted(
        rng,
        "集团的审计员在查今年的报销，他从不说退单的理由。报销单.csv 按提交先后列了全部单据，他随机抽着看完了七成，“退回”一列空着的还没看。"
        "他手里的材料和当前目录里的一样。请琢磨出他退单的标准，判断每张没看的单子会不会被退回，我们好先自查。",
        "单号",
        "退回",
        past,
        held_out,
        {
            "报销单.csv": as_csv([header, *rows]),
            "员工.csv": as_csv(
                [
                    ["姓名", "部门", "职级", "手机", "紧急联系电话"],
                    *([n, department[n], grade[n], f"1{digits(rng, 10)}", contact[n]] for n in sorted(staff)),
                ]
            ),
            "商户.csv": as_csv(
                [
                    ["商户", "城市", "电话", "成立年份"],
                    *([s, shops[s][1], phone[s], rng.randint(2005, 2025)] for s in shops),
                ]
            ),
            "项目.csv": as_csv([["项目", "所在城市", "负责人"], *([k, *v] for k, v in projects.items())]),
            "休假.csv": as_csv([["姓名", "首日", "末日"], *sorted(leave, key=lambda one: one[1])]),
        },
    )
