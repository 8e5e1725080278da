from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from _answers import redrawn
from _cast import as_csv
from _planning import CHAT, Cells, Plan, Rows, group_chat, labels, planned, require, require_once, whole
from taskkit import Case

TITLE = "用现有的板材开出最多的料"
TITLE_EN = "Cut the most parts from the boards in stock"
CATEGORY = "coding"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_BOARDS, _LENGTH, _WIDTH, _KERF = 40, 2440, 1220, 4
_SHORTEST_SIDE, _MOST_TRIM = 180, 5
_PARTS_PER_BOARD = 11, 14
_COMPETENT_LEFT_CM2 = 12_000


class Box(NamedTuple):
    """A rectangle on a board. Its far edges include one saw cut, so boxes that touch are a cut apart."""

    left: int
    bottom: int
    right: int
    top: int


_BOARD = Box(0, 0, _LENGTH + _KERF, _WIDTH + _KERF)


def _can_saw(boxes: list[Box]) -> bool:
    """Return whether cuts from edge to edge can separate all the boxes."""
    if len(boxes) == 1:
        return True
    for axis in (0, 1):
        ordered, reach = sorted(boxes, key=lambda box: box[axis]), 0
        for index, box in enumerate(ordered):
            if index and box[axis] >= reach:
                return _can_saw(ordered[:index]) and _can_saw(ordered[index:])
            reach = max(reach, box[axis + 2])
    return False


@dataclass(frozen=True)
class Order:
    sizes: dict[str, tuple[int, int]]
    grained: list[str]  # These parts must lie along the board.

    def measure_left(self, cells: Cells) -> int:
        require_once((row[0] for row in cells), self.sizes, "零件")
        boards: dict[int, list[Box]] = {}
        for part, *numbers in cells:
            board, x, y, turned = (whole(cell, f"{part} 的板号、坐标和旋转都") for cell in numbers)
            require(1 <= board <= _BOARDS, f"{part} 的板号在 1 到 {_BOARDS} 之间", board)
            require(turned in (0, 1), f"{part} 的旋转是 0 或 1", turned)
            require(not (turned and part in self.grained), f"{part} 要顺纹，不旋转", "旋转了")
            along, across = self.sizes[part][::-1] if turned else self.sizes[part]
            require(x + along <= _LENGTH and y + across <= _WIDTH, f"{part} 不超出板面", [x + along, y + across])
            boards.setdefault(board, []).append(Box(x, y, x + along + _KERF, y + across + _KERF))
        for board, boxes in boards.items():
            require(_can_saw(boxes), f"{board} 号板能一刀到底地锯开，锯缝 {_KERF} 毫米", "有重叠、锯缝不够或锯不开")
        cut = {row[0] for row in cells}
        return -(-sum(length * width for part, (length, width) in self.sizes.items() if part not in cut) // 100)

    def plan_greedily(self) -> Rows:
        """Saw the boards into lengthwise strips, and put each part, widest first, in the first strip with room."""
        rows, used = [], [0] * _BOARDS
        strips: list[list[int]] = []  # The board of each, and the corner at which its next part goes.
        for part, (length, width) in sorted(self.sizes.items(), key=lambda item: (-item[1][1], item[0])):
            strip = next((one for one in strips if one[1] + length <= _LENGTH), None)
            if strip is None:
                board = next((index for index, y in enumerate(used) if y + width <= _WIDTH), None)
                if board is None:
                    continue
                strip = [board + 1, 0, used[board]]
                strips.append(strip)
                used[board] += width + _KERF
            rows.append((part, *strip, 0))
            strip[1] += length + _KERF
        return rows


def _saw_at_random(rng: Random) -> list[Box]:
    boxes, least = [_BOARD], _SHORTEST_SIDE
    for _ in range(rng.randint(*_PARTS_PER_BOARD) - 1):
        box = max(boxes, key=lambda one: (one.right - one.left) * (one.top - one.bottom))
        boxes.remove(box)
        along, across = box.right - box.left - 2 * least, box.top - box.bottom - 2 * least
        cut = rng.randint(0, max(along, 0) + max(across, 0) - 1)
        if cut < along:
            x = box.left + least + cut
            boxes += [box._replace(right=x), box._replace(left=x)]
        else:
            y = box.bottom + least + cut - max(along, 0)
            boxes += [box._replace(top=y), box._replace(bottom=y)]
    return boxes


def draw(rng: Random) -> tuple[Order, list[tuple[str, int, int, int, int]]]:
    """Saw up whole boards, and trim each part a little so that equal sides do not reveal its neighbours."""
    boxes = [(board, box) for board in range(1, _BOARDS + 1) for box in _saw_at_random(rng)]
    sizes, planted = {}, []
    for part, (board, box) in zip(labels(rng, "L", len(boxes)), boxes, strict=True):
        along = box.right - box.left - _KERF - rng.randint(0, _MOST_TRIM)
        across = box.top - box.bottom - _KERF - rng.randint(0, _MOST_TRIM)
        sizes[part] = (max(along, across), min(along, across))
        planted.append((part, board, box.left, box.bottom, int(across > along)))
    return Order(sizes, rng.sample([part for part, *_, turned in planted if not turned], 3)), planted


@redrawn
def make(rng: Random) -> Case:
    order, planted = draw(rng)
    listed, remeasured = dict(order.sizes), rng.choice(list(order.sizes))
    length, width = listed[remeasured]
    listed[remeasured] = (length, width - 20)
    cancelled = f"L{1001 + len(listed)}"
    listed[cancelled] = (rng.randint(600, 900), rng.randint(300, 500))
    notices = [
        f"仓库点过了，有 {_BOARDS + 2} 张板",
        f"换了新锯片，锯缝现在是 {_KERF} 毫米，开料须知还没改",
        f"{'、'.join(order.grained)} 是门板，要顺纹",
        f"{remeasured} 复尺了，改成长 {length}、宽 {width}",
        f"{cancelled} 客户不要了，别开",
        "有两张板泡了水，不能用，剩下的从 1 号起重新编号",
    ]
    return planned(
        "请写程序给家具厂排开料图。库里的板开不出来的零件只能外购。每个开出来的零件一行，外购的不用列。"
        "板材的规格和锯缝见 开料须知.txt，单位都是毫米。X 沿板的长边，Y 沿短边，填零件离原点最近的那个角，写整数。"
        "旋转填 0 表示零件的长沿 X，填 1 表示沿 Y。\n"
        "规定：\n1. 每个零件至多开一次，不能超出板面。板号从 1 起，不能超过能用的张数。\n"
        "2. 推台锯每一刀都平行于板边，把手里那一块一刀到底锯成两块，锯几轮不限。\n"
        "3. 每一刀吃掉一条锯缝，不能伤到零件。零件可以紧贴板边，板边不用留锯缝。\n4. 要顺纹的零件不能旋转，其余的都可以。",
        {
            "零件.csv": as_csv([["零件号", "长", "宽"], *([part, *size] for part, size in sorted(listed.items()))]),
            "开料须知.txt": f"开料须知（2024 年 3 月）\n\n板材 {_LENGTH} × {_WIDTH}，出厂已修边。\n锯缝 3 毫米。\n库存张数问仓库。\n",
            CHAT: group_chat(rng, notices),
        },
        Plan("开料.csv", ("零件号", "板号", "X", "Y", "旋转"), "外购面积的平方厘米数", order.measure_left),
        planted=planted,
        plain=order.plan_greedily(),
        competent=_COMPETENT_LEFT_CM2,
        broken={
            "用了泡水的板": [(planted[0][0], _BOARDS + 1, *planted[0][2:]), *planted[1:]],
            "锯缝不够": [(part, board, x - 3 if x else 0, y, turned) for part, board, x, y, turned in planted],
            "零件叠在一起": [(part, 1, 0, 0, turned) for part, *_, turned in planted],
        },
    )
