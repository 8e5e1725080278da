import re
from dataclasses import dataclass
from itertools import zip_longest
from random import Random

from _cast import brands
from _office import numeral
from _programs import RAISES, call, edited
from taskkit import Case, Solution, Work, expect

TITLE = "合同条款重新编号"
TITLE_EN = "Renumber contracts and their cross-references"
CATEGORY = "coding"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_SPEC = """# 合同定稿工具

法务改完合同，条款的编号就乱了。请在 renumber.py 中实现 finalize(text)，返回定稿的全文，只用标准库。

- 正文里，标题行以“{deleted}”开头的条款整条删去。以“{added}”开头的是新加的条款，还没有编号；去掉这个标记，按“第几条、全角空格、标题”的样子补上编号。
- 正文的条款从第一条起连续编号，条款里各款的编号随之改变。新加的条款不分款。
- 草稿里的引用写的都是改动前的编号。定稿后，凡是指向本合同正文的引用，都必须仍然指向原来那一条，写法（汉字还是数字等）不变。范围引用只改两端。
- 留下的文字里如果还引用了被删的条款，抛出 ValueError，由法务去处理。范围引用同样只看两端。
- 除此之外一个字符都不能变。改错一个指向别的文件的条号，和漏改一个一样严重。

草稿/ 里是最近的合同，法务的各种写法在里面都出现过。以后的草稿写法相同，只是内容和编号不同。
"""
_PROGRAM = r"""import re

ADDED, DELETED = "@added", "@deleted"
DIGITS = "零一二三四五六七八九"
CHINESE = {(DIGITS[n // 10] * (n > 19) + "十" * (n > 9) + DIGITS[n % 10] * (n % 10 > 0)): n for n in range(1, 100)}
WORDS = {n: word for word, n in CHINESE.items()}
N = r"(?:[零一二三四五六七八九十百]+|\d+)"
ONE = rf"第 ?{N}(?:[、至]{N})* ?条(?!生产线|线路)(?:第{N}[款项])?|第 ?\d+\.\d+ ?款"
RUN = re.compile(rf"(?:{ONE})(?:(?:、|至|和|及|以及)(?:{ONE}))*")


def finalize(text):
    lines = text.split("\n")
    title, annex = lines[0], next((n for n, line in enumerate(lines) if re.match("附件.　", line)), len(lines))
    new, kept, count, dropping = {}, [], 0, False
    for index, line in enumerate(lines):
        heading = re.match(rf"第({N})条　", line) if index < annex else None
        if heading or line.startswith((ADDED, DELETED)) or index == annex:
            dropping = line.startswith(DELETED)
        if dropping:
            continue
        if heading or line.startswith(ADDED):
            count += 1
            if heading:
                new[CHINESE[heading[1]]] = count
            kept.append((f"第{WORDS[count]}条　", line[heading.end() if heading else len(ADDED):], False))
        elif index < annex and (item := re.match(r"\d+(\.\d+ )(?!万元)", line)):
            kept.append((f"{count}{item[1]}", line[item.end():], False))
        else:
            kept.append(("", line, index >= annex))

    def moved(match):
        old = int(match[0]) if match[0].isdigit() else CHINESE.get(match[0])
        if old not in new:
            raise ValueError(match[0])
        return str(new[old]) if match[0].isdigit() else WORDS[new[old]]

    def rewrite(match, in_annex):
        before = re.sub(r"（[^（）]*）$", "", match.string[:match.start()])
        if before.endswith(("本合同", "正文", f"《{title}》")):
            inside = True
        else:
            inside = not in_annex and not re.search("(》|该法|该协议|原合同|附件.?)的?$", before)
        if not inside:
            return match[0]
        return re.sub(rf"第{N}[款项]|\.\d+|({N})", lambda m: moved(m) if m[1] else m[0], match[0])

    return "\n".join(head + RUN.sub(lambda m: rewrite(m, in_annex), rest) for head, rest, in_annex in kept)
"""
# {a} and {b} are this contract's clauses in Chinese, {A} is one in digits, and {x}, {y} and {X} never change.
_SENTENCES = {
    "common": (
        "乙方违反第{a}条的，应在十日内改正。",
        "本合同第{a}条第二款约定的费用由甲方承担。",
        "验收标准见本合同第 {A} 条。",
        "第{a}条约定的期限届满后，双方另行协商。",
        "第 {A}.1 款所列资料应一并移交。",
        "依照《民法典》第五百八十五条处理。",
        "未经同意不得向第三方披露。",
    ),
    "并列和范围引用": (
        "合同终止后，第{a}、{b}条继续有效。",
        "第{a}至{b}条不适用于试用期。",
        "第{a}条至第{b}条的义务不得转让。",
        "第{a}条第一款和第{b}条第二款另有约定的除外。",
        "有第{A}条、第{B}条情形之一的，甲方可以解除合同。",
    ),
    "指向别的文件的条号": (
        "双方应遵守《数据管理办法》第{x}条、第{y}条及本合同第{a}条。",
        "《框架协议》（编号 KJ-{X}）第{x}条与第三方无关，该协议第{y}条亦同。",
        "本事项适用《招标投标法》，该法第{x}条第一款和第{y}条优先于第{a}条。",
        "双方去年所签原合同第{x}至{y}条不再执行。",
        "价格按《供货细则》的第 {X}.2 款调整。",
        "对外文件援引本约定时，应写作《{title}》第{a}条。",
    ),
    "附件和形似条号的文字": (
        "技术指标以附件一第{x}条为准，罚则见第{a}条。",
        "第{x}条生产线停机期间，适用第{a}条。",
        "第{x}条线路的运费另计。",
        "单次赔偿的上限为：\n{X}.5 万元，不含第{a}条的违约金。",
    ),
    "annex": (
        "本附件第{x}条的指标按月考核。",
        "未达标的，按正文第{a}条处理。",
        "本合同第{a}条、第{b}条同样适用于本附件。",
        "抽检方法同本附件第 {X}.1 款。",
    ),
}
_KINDS = ("并列和范围引用", "指向别的文件的条号", "附件和形似条号的文字")
_HEADINGS = "定义 标的 价款 付款 交付 验收 质保 保密 知识产权 违约责任 不可抗力 通知 争议解决 保险 培训 审计 廉洁 税费 包装 运输 备件 安全 转让 期限 生效 分包"
_FILLERS = (
    "双方应当诚信履行。",
    "具体安排以书面通知为准。",
    "相关费用已包含在合同价款中。",
    "乙方应保存记录三年。",
    "甲方应给予必要的配合。",
)


@dataclass(frozen=True)
class Contract:
    draft: str
    final: str


def _draw_contract(rng: Random, marks: dict[str, str], kinds: tuple[str, ...], dangling: bool = False) -> Contract:
    title, count = f"{brands(rng, 1)[0]}{rng.choice(['设备采购', '运维服务', '委托加工'])}合同", rng.randint(12, 22)
    headings, gone = rng.sample(_HEADINGS.split(), count + 3), rng.sample(range(1, count + 1), 2)
    order: list[int] = list(range(1, count + 1))
    for _ in range(rng.choice([1, 3])):
        order.insert(rng.randrange(len(order) // 2), 0)  # 0 is a new clause.
    new = {old: n for n, old in enumerate((old for old in order if old not in gone), 1) if old}
    draft, final = [title, ""], [title, ""]

    def sentence(template: str, cites: int = 0) -> tuple[str, str]:
        (a, b), (x, y) = sorted(rng.sample(list(new), 2)), sorted(rng.sample(range(2, 13), 2))
        fixed, a = {"x": numeral(x), "y": numeral(y), "X": x, "title": title}, cites or a
        before, now = (
            template.format(a=numeral(p), b=numeral(q), A=p, B=q, **fixed) for p, q in ((a, b), (new.get(a, a), new[b]))
        )
        return before, now

    def add(before: str, now: str | None) -> None:
        draft.append(before)
        final.extend([] if now is None else [now])

    special = [one for kind in kinds for one in rng.sample(_SENTENCES[kind], 2)]
    slots = dict(zip(rng.sample(list(new), len(special)), special, strict=True))
    number = 0
    for old in order:
        heading, kept = headings.pop(), old not in gone
        number += kept
        add(
            f"{marks['deleted'] * (not kept)}第{numeral(old)}条　{heading}" if old else marks["added"] + heading,
            f"第{numeral(number)}条　{heading}" if kept else None,
        )
        for section in (1, 2) if old else (0,):
            template = slots[old] if old in slots and section == 2 else rng.choice([*_FILLERS, *_SENTENCES["common"]])
            before, now = sentence(template, 0 if kept else rng.choice(gone))
            add(
                f"{old}.{section} {before}" if old else before,
                (f"{number}.{section} {now}" if old else now) if kept else None,
            )
    if dangling:
        draft.insert(2, sentence("特别提示：请仔细阅读第{a}条。", gone[0])[0])
    if _KINDS[2] in kinds:
        add("附件一　技术要求", "附件一　技术要求")
        for index in range(1, 13):
            before, now = sentence(rng.choice([*_FILLERS, *_SENTENCES["annex"]]))
            head = f"第{numeral(index)}条　指标{'甲乙丙丁戊己庚辛壬癸子丑'[index - 1]}\n{index}.1 "
            add(head + before, head + now)
    return Contract("\n".join(draft), RAISES if dangling else "\n".join(final))


def make(rng: Random) -> Case:
    marks = {"added": rng.choice(["【新增】", "〖增〗", "[新]"]), "deleted": rng.choice(["【删除】", "〖删〗", "[删]"])}
    samples: list[str] = []
    # The agent is shown every wording that it is tested on.
    shapes = [re.sub(r"\\\{\w+\\\}", ".+", re.escape(one)) for group in _SENTENCES.values() for one in group]
    while len(samples) < 30 or not all(re.search(shape, "\n".join(samples)) for shape in shapes):
        samples.append(_draw_contract(rng, marks, tuple(rng.sample(_KINDS, rng.choice([0, 1, 1])))).draft)
    groups = {kind: [_draw_contract(rng, marks, (kind,)) for _ in range(16)] for kind in _KINDS}
    groups["各种写法混用，引用被删条款时报错"] = [_draw_contract(rng, marks, _KINDS, n % 4 == 3) for n in range(16)]

    def check(work: Work) -> dict[str, int]:
        return {name: _compare(work, contracts) for name, contracts in groups.items()}

    program = _PROGRAM.replace("@added", marks["added"]).replace("@deleted", marks["deleted"])
    mistakes = {
        "法律的条号也改了": ("(》|该法|", "(该法|"),
        "生产线也改了": ("(?!生产线|线路)", ""),
        "本合同的全名当成了别的文件": (', f"《{title}》"', ""),
        "金额当成了款号": ("(?!万元)", ""),
        "并列的只改了第一个": ("(?:[、至]{N})*", ""),
    }
    return Case(
        prompt="请按 需求.md 写好 renumber.py。法务会直接拿它的输出去盖章，不再逐字核对。",
        files={"需求.md": _SPEC.format(**marks), **{f"草稿/{n:02}.txt": text for n, text in enumerate(samples, 1)}},
        outputs=["renumber.py"],
        check=check,
        right=[
            Solution({"renumber.py": program}),
            Solution(
                {
                    "clauses.py": program,
                    "renumber.py": "import clauses\ndef finalize(text):\n    print('…')\n    return clauses.finalize(text)\n",
                }
            ),
        ],
        wrong={name: Solution({"renumber.py": edited(program, *change)}) for name, change in mistakes.items()},
    )


def _compare(work: Work, contracts: list[Contract]) -> int:
    """Check whole contracts, and report the first line that differs."""
    results = call(work, "renumber", "finalize", [[contract.draft] for contract in contracts])
    for contract, result in zip(contracts, results, strict=True):
        for wanted, found in zip_longest(contract.final.split("\n"), str(result).rstrip("\n").split("\n")):
            if wanted != found:
                return expect(False, wanted, found)
    return True
