from collections import Counter
from dataclasses import dataclass
from random import Random

from _answers import redrawn
from _cast import as_csv
from _office import places
from _planning import Cells, Plan, Rows, deal, labels, notice_board, planned, require, require_once
from taskkit import Case, Page

TITLE = "用最少的检测套餐做完认证"
TITLE_EN = "Cover every required test with the fewest lab packages"
CATEGORY = "research"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

# Each product's number of planted packages. A few of its tests are in two of them, so the cover is not exact.
_PRODUCTS = dict(zip("ABCDEFGHJKLM", range(20, 44, 2), strict=True))
_TESTS_PER_PACKAGE, _PACKAGES_PER_TEST, _REPEATED_TESTS = 8, 24, 6
_COMPETENT_PACKAGES = 418


@dataclass(frozen=True)
class Catalogue:
    packages: dict[str, list[str]]  # The tests in each.
    required: list[str]

    def count_packages(self, cells: Cells) -> int:
        require_once((package for (package,) in cells), self.packages, "在售套餐")
        covered = {test for (package,) in cells for test in self.packages[package]}
        for test in self.required:
            require(test in covered, f"有套餐包含必检项目 {test}", "没有")
        return len(cells)

    def plan_greedily(self) -> Rows:
        """Keep taking the package with the most tests that are still missing."""
        rows = []
        for product in _PRODUCTS:
            missing = {test for test in self.required if test[0] == product}
            offered = {code: tests for code, tests in sorted(self.packages.items()) if tests[0][0] == product}
            while missing:
                gains = {code: len(missing.intersection(tests)) for code, tests in offered.items()}
                rows.append([max(gains, key=gains.__getitem__)])
                missing.difference_update(offered[rows[-1][0]])
        return rows


def draw(rng: Random) -> tuple[Catalogue, list[str]]:
    """Put every test in the same number of packages, so that no count tells a planted package from a decoy."""
    required, chosen, decoys = [], [], []
    for product, count in _PRODUCTS.items():
        tests = [f"{product}{101 + number}" for number in range(count * _TESTS_PER_PACKAGE - _REPEATED_TESTS)]
        covered = tests + rng.sample(tests, _REPEATED_TESTS)
        chosen += deal(rng, covered, _TESTS_PER_PACKAGE)
        others = Counter(tests * _PACKAGES_PER_TEST) - Counter(covered)
        decoys += deal(rng, list(others.elements()), _TESTS_PER_PACKAGE)
        required += tests
    codes = labels(rng, "T", len(chosen) + len(decoys))
    return Catalogue(dict(zip(codes, chosen + decoys, strict=True)), required), codes[: len(chosen)]


@redrawn
def make(rng: Random) -> Case:
    catalogue, planted = draw(rng)
    packages, lab = catalogue.packages, f"{places(rng, 1)[0]}检测"
    *added, misprinted, paused = rng.sample(list(packages), 22)
    withdrawn = rng.sample(sorted(packages.keys() - {*planted, *added, misprinted, paused}), 8)
    listed = {code: tests for code, tests in packages.items() if code not in added}
    unrelated = [test for test in catalogue.required if test[0] == packages[misprinted][0][0]]
    stray = rng.choice([test for test in unrelated if test not in packages[misprinted]])
    listed[misprinted] = sorted([stray, *packages[misprinted][1:]])
    for code in withdrawn:
        del packages[code]
    late = rng.choice(catalogue.required)
    last_tests = {test[0]: test for test in catalogue.required}
    ranges = "\n".join(f"{product} 型：{product}101 至 {test}" for product, test in last_tests.items())
    notices = [
        ("认证必检项目", f"各型号的必检项目如下，编号连续，含首尾。\n{ranges}\n其中 {late} 暂时免检。"),
        ("套餐停售通知", f"以下套餐即日起停售：{'、'.join(sorted([*withdrawn[:5], paused]))}。"),
        (
            "新增套餐",
            "以下套餐即日起可订：\n" + "\n".join(f"{code}：{' '.join(packages[code])}" for code in sorted(added)),
        ),
        ("套餐目录勘误", f"{misprinted} 不含 {stray}，该项应为 {packages[misprinted][0]}，其余项目不变。"),
        ("设备检修后的业务调整", f"{paused} 恢复销售。另有 {'、'.join(sorted(withdrawn[5:]))} 即日起停售。"),
        ("免检期结束", f"{late} 即日起恢复为必检项目。"),
    ]
    guide = Page(
        "https://renzheng.example/gl/12",
        f"{lab}套餐省钱攻略",
        f"2026年9月20日 网友整理\n听说 {late} 一直不用测，{withdrawn[0]} 也还能订，大家可以试试。",
    )
    rows = [[code] for code in planted]
    return planned(
        f"我们有 {len(_PRODUCTS)} 个型号要送{lab}做认证。他们只按套餐卖，每个套餐一个价，请挑出尽量少的套餐，每个一行。"
        "套餐目录.csv 是八月下载的；哪些项目必检、目录后来有什么变动，请上网查。以官网公告为准，公告之间以日期晚的为准。\n"
        "规定：\n1. 每个必检项目至少包含在一个选中的套餐里，重复测没关系。\n2. 只能选现在在售的套餐，每个至多列一次。",
        {
            "套餐目录.csv": as_csv(
                [["套餐", "项目"], *([code, " ".join(tests)] for code, tests in sorted(listed.items()))]
            )
        },
        Plan("送检.csv", ("套餐",), "套餐个数", catalogue.count_packages),
        planted=rows,
        plain=catalogue.plan_greedily(),
        competent=_COMPETENT_PACKAGES,
        broken={
            "订了停售的套餐": [*rows, [withdrawn[0]]],
            "漏了恢复必检的项目": [[code] for code in planted if late not in packages[code]],
            "一个套餐列两次": [*rows, rows[0]],
        },
        pages=[*notice_board(rng, "https://jiance.example", lab, notices), guide],
    )
