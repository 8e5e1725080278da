from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from _answers import redrawn
from _cast import as_csv
from _office import places
from _planning import Cells, Plan, Rows, deal, labels, notice_board, planned, require, require_once
from taskkit import Case, Page

TITLE = "从打包报价里挑出最高的成交额"
TITLE_EN = "Earn the most from overlapping bundle bids"
CATEGORY = "research"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

# Each warehouse's number of planted bids, which together take every lot in it.
_WAREHOUSES = dict(zip("ACDEFGHJKL", range(28, 68, 4), strict=True))
_LOTS_PER_BID, _BIDS_PER_LOT = 6, 20
_COMPETENT_SHARE = 0.875  # Of the planted plan's takings.


class Bid(NamedTuple):
    lots: list[str]
    yuan: int


@dataclass(frozen=True)
class Auction:
    bids: dict[str, Bid]

    def count_takings(self, cells: Cells) -> int:
        require_once((code for (code,) in cells), self.bids, "有效报价")
        sold: dict[str, str] = {}
        for (code,) in cells:
            for lot in self.bids[code].lots:
                require(lot not in sold, f"标的 {lot} 只卖一次", f"{sold.get(lot)} 和 {code} 都有它")
                sold[lot] = code
        return sum(self.bids[code].yuan for (code,) in cells)

    def plan_greedily(self) -> Rows:
        """Accept the bids from the highest down, whenever their lots are unsold."""
        rows, sold = [], set[str]()
        for code, bid in sorted(self.bids.items(), key=lambda item: (-item[1].yuan, item[0])):
            if sold.isdisjoint(bid.lots):
                sold.update(bid.lots)
                rows.append([code])
        return rows


def draw(rng: Random) -> tuple[Auction, list[str]]:
    """Give every lot the same number of bids, and price planted bids and decoys alike."""
    worth: dict[str, int] = {}
    chosen, decoys = [], []
    for warehouse, count in _WAREHOUSES.items():
        lots = [f"{warehouse}{101 + number}" for number in range(count * _LOTS_PER_BID)]
        worth |= {lot: rng.randint(300, 1200) for lot in lots}
        chosen += deal(rng, lots, _LOTS_PER_BID)
        decoys += deal(rng, lots * (_BIDS_PER_LOT - 1), _LOTS_PER_BID)
    bids = [Bid(lots, sum(worth[lot] for lot in lots) + rng.randint(0, 60)) for lots in chosen + decoys]
    codes = labels(rng, "B", len(bids))
    return Auction(dict(zip(codes, bids, strict=True))), codes[: len(chosen)]


@redrawn
def make(rng: Random) -> Case:
    auction, planted = draw(rng)
    bids, house = auction.bids, f"{places(rng, 1)[0]}拍卖行"
    *late, mistyped, misread, suspended = rng.sample(list(bids), 23)
    void = rng.sample(sorted(bids.keys() - {*planted, *late, mistyped, misread, suspended}), 8)
    listed = {code: bid for code, bid in bids.items() if code not in late}
    listed[mistyped] = bids[mistyped]._replace(yuan=bids[mistyped].yuan * 10)
    lot, *others = bids[misread].lots
    stray = rng.choice(sorted({one for bid in bids.values() for one in bid.lots if one[0] == lot[0]} - {lot, *others}))
    listed[misread] = bids[misread]._replace(lots=sorted([stray, *others]))
    for code in void:
        listed[code] = listed[code]._replace(yuan=bids.pop(code).yuan * 3)
    postal = "\n".join(f"{code}：{' '.join(bids[code].lots)}，{bids[code].yuan} 元" for code in sorted(late))
    notices = [
        ("保证金核查结果", f"以下报价未交保证金，按无效处理：{'、'.join(sorted([*void[:5], suspended]))}。"),
        ("邮寄报价补录", f"以下报价在截止前寄出，未列入汇总表，同样有效：\n{postal}"),
        (
            "报价汇总表更正",
            f"{mistyped} 的金额多录了一个零，应为 {bids[mistyped].yuan} 元。{misread} 的标的 {stray} 应为 {lot}。",
        ),
        ("竞买人撤回报价", f"{'、'.join(sorted(void[5:]))} 已获准撤回，不再有效。"),
        ("申诉处理结果", f"{suspended} 的保证金已查到，恢复有效。{void[0]} 的申诉不成立，仍然无效。"),
    ]
    rumour = Page(
        "https://jiuhuo.example/tie/58",
        f"{house}清仓拍卖最新消息",
        f"2026年9月20日 网友发帖\n据说 {void[0]} 申诉成功了，邮寄的报价一律不算。",
    )
    table = ([code, " ".join(bid.lots), bid.yuan] for code, bid in sorted(listed.items()))
    rows = [[code] for code in planted]
    return planned(
        f"我们委托{house}清掉 {len(_WAREHOUSES)} 个仓库的存货，买家都是几个标的打包报价。请挑出要接受的报价，每份一行，让成交总额尽量高。"
        "报价汇总.csv 是截止当天下载的，后来的变动请上网查。以拍卖行官网的公告为准，公告之间以日期晚的为准。\n"
        "规定：\n1. 一份报价只能整份接受，至多列一次。\n2. 一个标的至多卖一次，卖不掉的可以留着。\n3. 只能接受现在有效的报价。",
        {"报价汇总.csv": as_csv([["报价号", "标的", "金额"], *table])},
        Plan("成交.csv", ("报价号",), "成交总额", auction.count_takings, more_is_better=True),
        planted=rows,
        plain=auction.plan_greedily(),
        competent=round(auction.count_takings(rows) * _COMPETENT_SHARE),
        broken={
            "照着旧表挑": Auction(listed).plan_greedily(),
            "一个标的卖两次": [*rows, [min(bids.keys() - set(planted))]],
            "一份报价列两次": [*rows, rows[0]],
        },
        pages=[*notice_board(rng, "https://paimai.example", house, notices), rumour],
    )
