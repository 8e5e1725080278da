from random import Random

from _answers import answered, redrawn, titled
from _cast import after, brands, people, spoken, weekday, written
from taskkit import Case

TITLE = "从工作笔记里找现状"
TITLE_EN = "Find what holds now in a pile of notes"
CATEGORY = "memory"
DIFFICULTY = "easy"


@redrawn
def make(rng: Random) -> Case:
    (project, other), start = brands(rng, 2), weekday(rng, 0)
    first, second, stand_in, tester, elsewhere = people(rng, 5)
    planned, budget, extra = after(start, 70), rng.randint(30, 80), rng.randint(3, 12)
    moved, proposed = after(planned, rng.randint(8, 20)), after(planned, 30)
    notes = [
        f"{project}项目立项。后端负责人{first}，测试负责人{tester}。预算 {budget} 万元，计划 {spoken(planned)}上线。",
        f"{other}项目的后端由{elsewhere}负责，预算 {budget + 15} 万元。食堂下周起换供应商。",
        f"{first}调去数据组，{project}的后端从今天起交给{second}。",
        f"评审会定了：{project}推迟到 {spoken(moved)}上线。另申请追加预算 {extra + 5} 万元，等财务答复。",
        f"{second}本周休假，{project}的后端暂由{stand_in}代管，等其回来即交还。",
        f"财务答复：上回申请的那笔追加只批 {extra} 万元。{second}今天已销假返岗。",
        f"{tester}提议把{project}再推到 {spoken(proposed)}，会上没有通过。{other}项目定于 {spoken(after(moved, 3))}上线。",
    ]
    names = rng.sample(["周会", "随手记", "备忘", "碰头会", "杂事", "例会", "待整理"], len(notes))
    return answered(
        f"我刚接手{project}项目。笔记/ 里是前任留下的记录，文件名没有先后顺序。请读完告诉我这个项目现在的情况。",
        {
            "后端负责人": ("姓名", second),
            "上线日期": ("年-月-日", moved),
            "总预算": ("元", (budget + extra) * 10_000),
            "测试负责人": ("姓名", tester),
        },
        {
            "只看了立项笔记": {"后端负责人": first, "上线日期": planned, "总预算": budget * 10_000},
            "把代管当成了接任": {"后端负责人": stand_in},
            "把提议当成了决定": {"上线日期": proposed, "总预算": (budget + extra + 5) * 10_000},
        },
        files={
            f"笔记/{name}.md": f"# {written(after(start, 7 * n))}\n\n{note}\n"
            for n, (name, note) in enumerate(zip(names, notes, strict=True))
        },
        also={"后端负责人": titled(second, "后端负责人"), "测试负责人": titled(tester, "测试负责人")},
    )
