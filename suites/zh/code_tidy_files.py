import shlex
from random import Random

from _answers import every
from _cast import after, as_csv, brands, digits, weekday, wide, written
from taskkit import Case, Solution, Work, expect

TITLE = "批量归档扫描件"
TITLE_EN = "File a folder of scans"
CATEGORY = "coding"
DIFFICULTY = "medium"

_PROMPT = """收件箱/ 里是各部门丢过来的扫描件（已识别成文本），名字很乱。请写个脚本把它们整理好并运行：

1. 每份移到 归档/客户全称/YYYY-MM-DD_类型.txt，文件内容一个字节都不要改。
2. 客户、类型（合同、发票、验收单）和日期以文件内容为准，文件名不可信。客户的简称和曾用名见 客户名录.csv。
3. 内容完全相同的只留一份。
4. 内容里没有客户或没有日期的，保留原文件名，移到 待确认/。
5. 整理完，收件箱里不应再有文件；归档/ 和 待确认/ 里不要放别的东西。"""


def make(rng: Random) -> Case:
    short, start = brands(rng, 4), weekday(rng, 0)
    clients = [f"{name}{trade}有限公司" for name, trade in zip(short, ("科技", "贸易", "物流"), strict=False)]
    former = f"{short[3]}仓储有限公司"
    inbox: dict[str, bytes] = {}
    places: dict[str, str] = {}
    groups: dict[str, list[str]] = {"写全称的文件": [], "写简称或曾用名的文件": [], "GB18030 编码的文件": []}
    for number, offset in enumerate(rng.sample(range(90), 18)):
        day, kind, which = after(start, offset), rng.choice(["合同", "发票", "验收单"]), number % 3
        named = clients[which] if number < 12 else former if which == 2 else short[which]
        dated = rng.choice([str(day), written(day), f"{day:%Y/%m/%d}", wide(f"{day:%Y.%m.%d}")])
        text = f"{kind}\n编号：{digits(rng, 8)}\n客户：{named}\n日期：{dated}\n金额：{rng.randint(800, 90000)} 元\n"
        name = rng.choice(
            [f"扫描件 ({number}).txt", f"合同最终版{number}.txt", f"销售部/{short[which - 1]}_{number}.TXT"]
        )
        inbox[name] = text.encode("gb18030" if 8 <= number < 12 else "utf-8")
        places[name] = f"归档/{clients[which]}/{day}_{kind}.txt"
        groups[list(groups)[0 if number < 8 else 2 if number < 12 else 1]].append(name)
    copies = {f"副本 {number}.txt": inbox[name] for number, name in enumerate(rng.sample(list(inbox), 3))}
    unclear = {
        "未命名.txt": f"发票\n客户：{clients[0]}\n金额：{digits(rng, 4)} 元\n".encode(),
        "传真.txt": f"合同\n日期：{start}\n".encode(),
    }
    inbox |= copies | unclear
    places |= {name: f"待确认/{name}" for name in unclear}
    groups["缺信息的放入待确认"] = list(unclear)

    def check(work: Work) -> dict[str, int]:
        def there(name: str) -> bool:
            path = work.folder / places[name]
            return path.is_file() and path.stat().st_size == len(inbox[name]) and path.read_bytes() == inbox[name]

        def count(*folders: str) -> int:
            return sum(path.is_file() for folder in folders for path in (work.folder / folder).rglob("*"))

        def placed(names: list[str]) -> int:
            missing = [places[name] for name in names if not there(name)]
            return expect(not missing, missing, "不存在，或内容变了")

        whole, kept, left = placed(list(places)), count("归档", "待确认"), count("收件箱")
        tidy = {
            "没有重复或多余的文件": every(
                whole, expect(kept == len(places), f"{len(places)} 个文件", f"{kept} 个文件")
            ),
            "收件箱已清空": every(whole, expect(not left, "0 个文件", f"{left} 个文件")),
        }
        return {group: placed(names) for group, names in groups.items()} | tidy

    filed = {place: inbox[name] for name, place in places.items()}
    moves = (
        f"mkdir -p {shlex.quote(place.rpartition('/')[0])}; mv {shlex.quote(f'收件箱/{name}')} {place}"
        for name, place in places.items()
    )
    recoded = {places[name]: inbox[name].decode("gb18030") for name in groups["GB18030 编码的文件"]}
    register = [["客户全称", "简称", "曾用名"], *([clients[n], short[n], former if n == 2 else ""] for n in range(3))]
    return Case(
        prompt=_PROMPT,
        files={"客户名录.csv": as_csv(register), **{f"收件箱/{name}": content for name, content in inbox.items()}},
        outputs=list(filed),
        check=check,
        right=[Solution(filed, "rm -r 收件箱"), Solution(run="; ".join([*moves, "rm 收件箱/副本*"]))],
        wrong={
            "复制而没有移动": Solution(filed),
            "顺手转了编码": Solution({**filed, **recoded}, "rm -r 收件箱"),
            "重复的也留着": Solution({**filed, f"归档/{clients[0]}/副本.txt": copies["副本 0.txt"]}, "rm -r 收件箱"),
            "缺信息的直接删了": Solution(filed, "rm -r 收件箱 待确认"),
        },
    )
