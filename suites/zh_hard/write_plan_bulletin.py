import re
import unicodedata
from dataclasses import dataclass
from random import Random

from _answers import redrawn
from _cast import as_csv
from _planning import CHAT, Cells, Plan, Rows, deal, group_chat, labels, planned, require, require_once
from taskkit import Case, Solution, Work

TITLE = "在限定字数里点到最多的村"
TITLE_EN = "Name the most villages in a bulletin of limited length"
CATEGORY = "content_creation"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_NAME_FIRST = "澄栖砚霁屿棠砺沐汀朔槐芷枫榆樟桐苇荻菱蒲鹭鹤雁莺岫峤泠澜漪潆晴曦霭岚皓翠黛绛筠篁松柏杉柳杏桃梨"
_NAME_SECOND = "坪坳岭岗峪崖坡垄畈塘湾浦渡滩洲港泾溪涧泉桥亭寨堡屯庄铺集营圩埠堰坝沟冲坞墩台垭坊"
_NEWS = ("已通水", "已通气", "已通邮", "路修好", "灯装齐", "渠清完", "粮入仓", "树种齐")
# Each district's number of planted sentences, which together name every village in it once.
_DISTRICTS = (32, 36, 40, 43, 46, 50, 54)
_VILLAGES_PER_SENTENCE, _SENTENCES_PER_VILLAGE = 6, 20
_MOST_CHARACTERS = sum(_DISTRICTS) * (2 * _VILLAGES_PER_SENTENCE + len(_NEWS[0]))
_COMPETENT_UNNAMED = 82


def _strip_marks(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text))


class Bulletin(Plan):
    """A plan in running text. Each row is a sentence."""

    def describe(self) -> str:
        return "只写正文，不加标题和编号，每句以句号结尾，顺序和分段随意"

    def write(self, rows: Rows, mirrored: bool = False) -> Solution:
        sentences = [str(sentence) for (sentence,) in rows]
        return Solution({self.file: ("\n\n".join(reversed(sentences)) if mirrored else "".join(sentences)) + "\n"})

    def read(self, work: Work) -> Cells:
        cells = [[sentence] for sentence in re.split(r"[。.\n]", work.text(self.file)) if _strip_marks(sentence)]
        require(cells, f"{self.file} 至少有一句话", "没有读到")
        return cells


@dataclass(frozen=True)
class Library:
    sentences: dict[str, list[str]]  # The villages that each names.
    villages: list[str]

    def count_unnamed(self, cells: Cells) -> int:
        approved = {_strip_marks(sentence): names for sentence, names in self.sentences.items()}
        used = [_strip_marks(sentence) for (sentence,) in cells]
        require_once((sentence[:40] for sentence in used), approved, "审定句")
        characters = sum(map(len, used))
        require(characters <= _MOST_CHARACTERS, f"至多 {_MOST_CHARACTERS} 字", f"{characters} 字")
        return len(self.villages) - len({name for sentence in used for name in approved[sentence]})

    def plan_greedily(self) -> Rows:
        """Keep taking a sentence that adds the most villages, until the space is used up."""
        rows, named = [], set[str]()
        for gain in range(_VILLAGES_PER_SENTENCE, 0, -1):
            for sentence, names in self.sentences.items():
                if len(set(names) - named) == gain:
                    named.update(names)
                    rows.append([sentence])
        return rows[: sum(_DISTRICTS)]


def draw(rng: Random) -> tuple[Library, list[str]]:
    """Name every village equally often, so that no count tells a planted sentence from a decoy."""
    names = [first + second for first in _NAME_FIRST for second in _NAME_SECOND]
    villages = rng.sample(names, sum(_DISTRICTS) * _VILLAGES_PER_SENTENCE)
    unused, chosen, decoys = iter(villages), [], []
    for count in _DISTRICTS:
        district = [next(unused) for _ in range(count * _VILLAGES_PER_SENTENCE)]
        chosen += deal(rng, district, _VILLAGES_PER_SENTENCE)
        decoys += deal(rng, district * (_SENTENCES_PER_VILLAGE - 1), _VILLAGES_PER_SENTENCE)
    sentences = [(f"{'、'.join(group)}{rng.choice(_NEWS)}。", group) for group in chosen + decoys]
    planted = [sentence for sentence, _ in sentences[: len(chosen)]]
    rng.shuffle(sentences)
    return Library(dict(sentences), villages), planted


@redrawn
def make(rng: Random) -> Case:
    library, planted = draw(rng)
    listed = dict(zip(labels(rng, "J", len(library.sentences)), library.sentences, strict=True))
    paused, misprinted, late = rng.sample(list(listed), 3)
    spared = {*planted, listed[paused], listed[misprinted], listed[late]}
    withdrawn = rng.sample([code for code, sentence in listed.items() if sentence not in spared], 3)
    for code in withdrawn:
        del library.sentences[listed[code]]
    name = library.sentences[listed[misprinted]][0]
    stray = rng.choice([village for village in library.villages if village not in listed[misprinted]])
    listed[misprinted] = listed[misprinted].replace(name, stray, 1)
    notices = [
        f"{paused} 的情况还要核实，先别用",
        f"{withdrawn[0]} 和 {withdrawn[1]} 没通过复审，撤下",
        f"{misprinted} 的村名印错了，{stray}应为{name}，用的话要改过来",
        f"新审定了一句，编号 {late}，可以用：{listed.pop(late)}",
        f"{paused} 核实无误，可以用了；{withdrawn[2]} 撤下",
    ]
    rows = [[sentence] for sentence in planted]
    return planned(
        f"请写今年的乡村建设广播简报。句库.csv 里是审定过的句子，一共提到 {len(library.villages)} 个村，村名都是两个字。"
        "每个村都盼着被点到名，可播出时间有限，请让没点到的村尽量少。\n"
        "规定：\n1. 只能用现在有效的审定句，整句照抄（群里更正过的照更正后的抄），不能删改、拼接，也不能加自己的话。\n2. 每句至多用一次。\n"
        f"3. 全文至多 {_MOST_CHARACTERS} 字，标点和空白不算。",
        {"句库.csv": as_csv([["编号", "句子"], *sorted(listed.items())]), CHAT: group_chat(rng, notices)},
        Bulletin("简报.txt", ("句子",), "没点到的村数", library.count_unnamed),
        planted=rows,
        plain=library.plan_greedily(),
        competent=_COMPETENT_UNNAMED,
        broken={
            "用了撤下的句子": [*rows[1:], [listed[withdrawn[0]]]],
            "超过字数": [*rows, [min(library.sentences.keys() - set(planted))]],
            "自己拼句子": [["、".join(library.villages) + "已通水。"]],
        },
    )
