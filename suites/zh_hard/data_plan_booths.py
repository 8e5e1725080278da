from dataclasses import dataclass
from itertools import product
from random import Random

from _answers import redrawn
from _cast import as_csv
from _planning import CHAT, Cells, Plan, Rows, group_chat, labels, planned, require, require_once, whole
from taskkit import Case

TITLE = "让尽量多的展商挨着想挨的人"
TITLE_EN = "Place exhibitors beside the neighbours they ask for"
CATEGORY = "data_processing"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_ROWS, _COLUMNS = 36, 40
_BOOTHS = list(product(range(1, _ROWS + 1), range(1, _COLUMNS + 1)))
# The planted plan meets the first kind of request. The second kind joins exhibitors at random and hides its shape.
_MET_REQUESTS, _STRAY_REQUESTS, _RIVALRIES = 2050, 1400, 40
_COMPETENT_MET = 1810
Booth = tuple[int, int]
Pair = tuple[str, str]


def _adjoin(first: Booth, second: Booth) -> bool:
    return abs(first[0] - second[0]) + abs(first[1] - second[1]) == 1


def _list_rows(booths: dict[str, Booth]) -> Rows:
    return [(firm, *booth) for firm, booth in booths.items()]


@dataclass(frozen=True)
class Fair:
    firms: list[str]
    requests: list[Pair]
    rivals: list[Pair]
    reserved: dict[str, Booth]

    def count_met(self, cells: Cells) -> int:
        require_once((firm for firm, _, _ in cells), self.firms, "展商", complete=True)
        booths = {firm: (whole(row, "排"), whole(column, "列")) for firm, row, column in cells}
        free = set(_BOOTHS)
        for firm, booth in booths.items():
            require(booth in free, f"{firm} 独占馆内的一个展位", f"{booth[0]} 排 {booth[1]} 列不存在或已有人")
            free.remove(booth)
        for firm, (row, column) in self.reserved.items():
            require(booths[firm] == (row, column), f"{firm} 在 {row} 排 {column} 列", list(booths[firm]))
        for first, second in self.rivals:
            require(not _adjoin(booths[first], booths[second]), f"{first} 和 {second} 不相邻", "相邻")
        return sum(_adjoin(booths[first], booths[second]) for first, second in self.requests)

    def plan_greedily(self) -> Rows:
        """Fill the booths row by row, each with the exhibitor who most wants the neighbours so far."""
        liking: dict[str, dict[str, int]] = {firm: {} for firm in self.firms}
        for pairs, weight in ((self.requests, 1), (self.rivals, -9)):
            for first, second in pairs:
                liking[first][second] = liking[second][first] = weight
        placed = {booth: firm for firm, booth in self.reserved.items()}
        waiting = [firm for firm in self.firms if firm not in self.reserved]
        for row, column in (booth for booth in _BOOTHS if booth not in placed):
            gains = dict.fromkeys(waiting, 0)
            for beside in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
                for firm, weight in liking.get(placed.get(beside, ""), {}).items():
                    if firm in gains:
                        gains[firm] += weight
            placed[row, column] = max(gains, key=gains.__getitem__)
            waiting.remove(placed[row, column])
        return [(firm, *booth) for booth, firm in placed.items()]


def draw(rng: Random) -> tuple[Fair, dict[str, Booth]]:
    planted = dict(zip(labels(rng, "Z", len(_BOOTHS)), _BOOTHS, strict=True))
    firms, at = sorted(planted), {booth: firm for firm, booth in planted.items()}
    neighbours = [
        (min(firm, at[beside]), max(firm, at[beside]))
        for (row, column), firm in at.items()
        for beside in ((row + 1, column), (row, column + 1))
        if beside in at
    ]
    apart: list[Pair] = []
    while len(apart) < _STRAY_REQUESTS + _RIVALRIES:
        first, second = sorted(rng.sample(firms, 2))
        if (first, second) not in apart and not _adjoin(planted[first], planted[second]):
            apart.append((first, second))
    requests = sorted(rng.sample(neighbours, _MET_REQUESTS) + apart[_RIVALRIES:])
    reserved = {firm: planted[firm] for firm in rng.sample(firms, 2)}
    return Fair(firms, requests, apart[:_RIVALRIES], reserved), planted


@redrawn
def make(rng: Random) -> Case:
    fair, planted = draw(rng)
    (sponsor, booth), (host, host_booth) = fair.reserved.items()
    old_booth = rng.choice([one for one in _BOOTHS if one not in (booth, host_booth)])
    late, (rival, other_rival) = rng.choice(fair.requests), fair.rivals[0]
    listed = sorted([*(pair for pair in fair.requests if pair != late), fair.rivals[0]])
    notices = [
        f"赞助商 {sponsor} 指定要 {old_booth[0]} 排 {old_booth[1]} 列，已经答应了",
        f"{rival} 和 {other_rival} 闹翻了，相邻申请撤回，两家改成必须回避",
        f"{host} 的设备要用地沟，只能放在 {host_booth[0]} 排 {host_booth[1]} 列",
        f"补一份相邻申请：{late[0]} 和 {late[1]}",
        f"赞助商看过场地，改成 {booth[0]} 排 {booth[1]} 列了，原来的位置不留",
    ]
    beside_rival = next(firm for firm, one in planted.items() if _adjoin(one, planted[rival]))
    return planned(
        f"请给订货会分展位，每家展商一行。展馆有 {_ROWS} 排、{_COLUMNS} 列展位，都从 1 数起。前后或左右紧挨着才算相邻，斜对角不算。"
        "相邻申请.csv 的每一行是两家想挨在一起的展商，不可能全都满足。\n"
        "规定：\n1. 展商.csv 里的每家展商一个展位，每个展位一家。\n2. 回避.csv 里同一行的两家不能相邻。\n"
        "3. 群里定了位置的展商必须放在那个位置。",
        {
            "展商.csv": as_csv([["展商"], *([firm] for firm in fair.firms)]),
            "相邻申请.csv": as_csv([["甲方", "乙方"], *listed]),
            "回避.csv": as_csv([["甲方", "乙方"], *sorted(fair.rivals[1:])]),
            CHAT: group_chat(rng, notices),
        },
        Plan("展位.csv", ("展商", "排", "列"), "满足的申请份数", fair.count_met, more_is_better=True),
        planted=_list_rows(planted),
        plain=fair.plan_greedily(),
        competent=_COMPETENT_MET,
        broken={
            "指定的位置放错": _list_rows({**planted, sponsor: host_booth, host: booth}),
            "两家挤一个展位": _list_rows({**planted, sponsor: host_booth}),
            "该回避的挨在一起": _list_rows(
                {**planted, other_rival: planted[beside_rival], beside_rival: planted[other_rival]}
            ),
        },
    )
