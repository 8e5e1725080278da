from dataclasses import dataclass, replace
from datetime import date
from random import Random

from _answers import Redraw, every, redrawn
from _cast import after, as_csv, brands, in_wan, people, spoken, written
from _deliverables import Rows, Table
from _office import relative, with_weekday
from taskkit import Case, Solution, Work, mentions

TITLE = "五次会议合成一份纪要"
TITLE_EN = "Merge five meeting transcripts into one plan"
CATEGORY = "content_creation"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_OUTPUT = "纪要.md"
_JOBS = "现场测量 平面设计 消防报审 拆除清运 水电改造 空调安装 吊顶施工 地面铺装 货架定制 招牌制作 网络布线 收银调试 店员培训 首批铺货 开荒保洁 开业验收"
_ASIDES = (
    "能听到吗？我这边有点卡。",
    "等一下，我接个电话。",
    "隔壁那家店上个月装修花了四十多万，拖了二十天。",
    "谁把共享屏幕关一下。",
    "上次的发票还没给我呢。",
    "这个会几点结束？我后面还有事。",
)
_HOLIDAYS = {date(2026, 9, 25), *(date(2026, 10, n) for n in range(1, 8))}
_MAKE_UP_DAYS = {date(2026, 9, 20), date(2026, 10, 10)}


@dataclass(frozen=True)
class Job:
    owner: str
    days: int
    yuan: int
    needs: tuple[str, ...]
    earliest: date = date.min


def _schedule(jobs: dict[str, Job], start: date, holidays: bool = True) -> dict[str, date]:
    """Return the day on which each job ends. A job comes after those that it needs."""
    ends: dict[str, date] = {}
    for name, job in jobs.items():
        day, left = max([start, job.earliest, *(after(ends[need], 1) for need in job.needs)]), job.days
        while left := left - (day in _MAKE_UP_DAYS or (day.weekday() < 5 and not (holidays and day in _HOLIDAYS))):
            day = after(day, 1)
        ends[name] = day
    return ends


@redrawn
def make(rng: Random) -> Case:
    (shop,), (boss, *team), names, start = (
        brands(rng, 1),
        people(rng, 7),
        _JOBS.split(),
        date(2026, 9, rng.randint(7, 10)),
    )
    draft = {
        name: Job(
            rng.choice(team),
            rng.randint(3, 7),
            rng.randrange(10_000, 60_000, 1000),
            tuple(rng.sample(names[max(n - 4, 0) : n], min(n, rng.randint(1, 2)))),
        )
        for n, name in enumerate(names)
    }
    draft[names[-1]] = replace(draft[names[-1]], needs=tuple(names[:-1]))
    jobs, proposed, files = dict(draft), dict(draft), {}
    pending: list[tuple[str, Job, Job, str]] = []
    for meeting in range(5):
        today, seats = date(2026, 8, 3 + 7 * meeting), rng.sample([boss, *team], 7)
        lines: list[tuple[str, str]] = []
        for name in rng.sample(team, 6):
            lines += [
                (boss, rng.choice([f"{name}到了吗？", f"小{name[0]}在不在？", f"{name[1:]}，你开下麦。"])),
                (name, rng.choice(["在的。", "到了到了。", "能听见。"])),
            ]
        busy = [name for name, *_ in pending]
        for name, _, changed, state in pending:
            approve = rng.random() < 0.6
            if state == "搁置":
                lines.append((boss, f"上回{name}那个我说再想想的，{'就照提的办吧' if approve else '想过了，不改'}。"))
                jobs[name] = changed if approve else jobs[name]
        for name, old, _, state in pending:
            if state == "同意" and rng.random() < 0.35:
                lines.append((boss, f"上次会上我答应的{name}那个改动，撤回，恢复成那之前的样子。"))
                jobs[name] = old
        pending = []
        for name in rng.sample([name for name in names if name not in busy], 8):
            job, amount, other = (
                jobs[name],
                rng.randint(1, 2),
                rng.choice([one for one in team if one != jobs[name].owner]),
            )
            model, earlier, arrives = (
                rng.choice([one for one in names if one != name]),
                names[: names.index(name)],
                after(start, rng.randint(10, 45)),
            )
            options = [
                (other, f"{name}我来接吧，原来那位太忙了。", replace(job, owner=other)),
                (job.owner, f"{name}我顾不过来，想交给小{other[0]}。", replace(job, owner=other)),
                (other, f"{name}交给现在管{model}的那位吧，就定他这个人。", replace(job, owner=jobs[model].owner)),
                (job.owner, f"{name}的工期不够，得再加{'一两'[amount - 1]}天。", replace(job, days=job.days + amount)),
                (
                    job.owner,
                    f"{name}可以赶一赶，少用一天，不过要多花{'一两'[amount - 1]}千。",
                    replace(job, days=job.days - 1, yuan=job.yuan + 1000 * amount),
                ),
                (
                    job.owner,
                    f"{name}的报价下来了，比现在的预算高{'一两'[amount - 1]}成，预算跟着调吧。",
                    replace(job, yuan=job.yuan * (10 + amount) // 10),
                ),
                (other, f"{name}的预算我看能砍掉一千五。", replace(job, yuan=job.yuan - 1500)),
                (
                    job.owner,
                    f"{name}的人手最早{relative(rng, arrives, today)}才能到，那天之前开不了工。",
                    replace(job, earliest=arrives),
                ),
            ]
            if addable := [one for one in earlier[-6:] if one not in job.needs]:
                options.append(
                    (
                        job.owner,
                        f"{name}还得等{addable[-1]}做完才能动，这个前置要加上。",
                        replace(job, needs=(*job.needs, addable[-1])),
                    )
                )
            if len(job.needs) == 2:
                options.append(
                    (job.owner, f"{name}其实不用等{job.needs[0]}，别的前置不变。", replace(job, needs=job.needs[1:]))
                )
            # A second earliest day, or a job with no days left, would be open to two readings.
            speaker, proposal, changed = rng.choice(
                [
                    one
                    for one in options
                    if one[2] != job
                    and not (job.earliest != date.min and "人手" in one[1])
                    and not (job.days == 1 and "赶一赶" in one[1])
                ]
            )
            state = rng.choices(["同意", "否决", "搁置"], [6, 2, 2])[0]
            bystander = rng.choice([one for one in team if one != speaker])
            lines.append((speaker, proposal))
            lines += [(bystander, rng.choice(["我同意，就这么定吧。", "我觉得不行。", "可以啊。", *_ASIDES]))] * (
                rng.random() < 0.7
            )
            answers = {
                "同意": ["那就照这个改。", "本来我不想动的，算了，依你。", "行吧，记下来。"],
                "否决": ["道理我懂，但这个不能动。", "想法挺好，下家店再这么干，这次不改。"],
                "搁置": ["这个我再想想，先不动。"],
            }
            lines.append((boss, rng.choice(answers[state])))
            pending.append((name, job, changed, state))
            proposed[name], jobs[name] = changed, changed if state == "同意" else job
        files[f"录音转写/第{meeting + 1}次.txt"] = (
            f"{with_weekday(today)} {shop}新店筹备会（自动转写，发言人编号每次不同）\n\n"
            + "".join(f"发言人{seats.index(name) + 1}：{text}\n" for name, text in lines)
        )
    codes = {name: f"R{n:02}" for n, name in enumerate(names, 1)}
    table = Table(
        _OUTPUT,
        "事项",
        "纪要里的一张 Markdown 表格，每个事项一行，名称照初稿",
        {"负责人": "全名", "完成日期": "几月几日", "预算": "元"},
        aliases={name: (f"{codes[name]} {name}",) for name in names},
    )

    def tabulate(plan: dict[str, Job], holidays: bool = True) -> Rows:
        ends = _schedule(plan, start, holidays)
        return {name: [job.owner, ends[name], job.yuan] for name, job in plan.items()}

    def summarize(plan: dict[str, Job], holidays: bool = True) -> tuple[date, int]:
        ready = _schedule(plan, start, holidays)[names[-1]]
        return after(ready, (5 - ready.weekday()) % 7 or 7), sum(job.yuan for job in plan.values())

    def minutes(plan: dict[str, Job], holidays: bool = True, otherwise: bool = False) -> Solution:
        opens, total = summarize(plan, holidays)
        lead = f"# {shop}新店筹备会纪要\n\n经五次会议，{boss}确定：新店于{written(opens)}开业，总预算 {in_wan(total) if otherwise else total}元。各事项安排如下。\n\n"
        return Solution({_OUTPUT: lead + table.write(tabulate(plan, holidays), otherwise)})

    opens, total = summarize(jobs)
    if opens.year > 2026 or tabulate(jobs) in (tabulate(proposed), tabulate(jobs, holidays=False)):
        raise Redraw

    def check(work: Work) -> dict[str, int]:
        marks, text = table.check(work, tabulate(jobs)), work.text(_OUTPUT)
        return {
            "负责人": marks["负责人"],
            "完成日期和开业日期": every(marks["完成日期"], mentions(text, opens)),
            "各项预算和总预算": every(marks["预算"], mentions(text, total)),
        }

    return Case(
        prompt=f"新店筹备开了五次会，都是{boss}点名、主持，只有他同意的改动才算数。请在 计划初稿.csv 的基础上，把 录音转写/ 合成一份给没参会的股东看的纪要：开头用一段话写明开业日期和总预算，后面是最终的安排。"
        f"排期的办法见 排期说明.md。\n\n存为 {table.describe()}",
        files=files
        | {
            "计划初稿.csv": as_csv(
                [
                    ["编号", "事项", "负责人", "工期（工作日）", "预算（元）", "前置事项"],
                    *(
                        [codes[name], name, job.owner, job.days, job.yuan, " ".join(codes[need] for need in job.needs)]
                        for name, job in draft.items()
                    ),
                ]
            ),
            "排期说明.md": f"# 排期说明\n\n筹备组：{'、'.join([boss, *team])}。\n\n{written(start)}起可以开工。每个事项都尽早开始：前置事项全部完成后的下一个工作日开工，开工当天算工期的第一天。一个人可以同时负责几件事。\n\n"
            f"周一至周五是工作日。9月25日、10月1日至7日放假，{'、'.join(map(spoken, sorted(_MAKE_UP_DAYS)))}上班。\n\n开业定在开业验收完成之后的第一个周六。\n",
        },
        outputs=[_OUTPUT],
        check=check,
        right=[minutes(jobs), minutes(jobs, otherwise=True)],
        wrong={
            "照抄了初稿": minutes(draft),
            "提议都当成了决定": minutes(proposed),
            "没扣假期": minutes(jobs, holidays=False),
        },
    )
