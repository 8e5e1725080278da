from collections import Counter
from dataclasses import dataclass
from random import Random

from _answers import redrawn
from _cast import as_csv
from _planning import Cells, Plan, Rows, labels, planned, require, require_once, whole
from taskkit import Case

TITLE = "按先前的交代分出实力最平均的小组"
TITLE_EN = "Form the most even teams under rules from earlier conversations"
CATEGORY = "memory"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_TEAMS, _MEMBERS = 30, 12
_SKILLS = ("产品", "谈判", "写作", "演讲", "数据", "财务", "法务", "外语", "策划", "服务")
_LOWEST, _HIGHEST = 20, 100
_TEAM_TOTAL = _MEMBERS * (_LOWEST + _HIGHEST) // 2
_COMPETENT_DEVIATION = 2100

Pair = tuple[str, str]


@dataclass(frozen=True)
class Camp:
    marks: dict[str, list[int]]
    together: Pair
    apart: Pair
    fixed: tuple[str, int]  # A trainee, and the team that they must join.

    def measure_deviation(self, cells: Cells) -> int:
        require_once((trainee for trainee, _ in cells), self.marks, "学员", complete=True)
        teams = {trainee: whole(cell, "组号") for trainee, cell in cells}
        sizes = Counter(teams.values())
        for team in range(1, _TEAMS + 1):
            require(sizes[team] == _MEMBERS, f"第 {team} 组有 {_MEMBERS} 人", f"{sizes[team]} 人")
        require(len({teams[one] for one in self.together}) == 1, f"{' 和 '.join(self.together)} 同组", "不同组")
        require(len({teams[one] for one in self.apart}) == 2, f"{' 和 '.join(self.apart)} 不同组", "同组")
        trainee, team = self.fixed
        require(teams[trainee] == team, f"{trainee} 在第 {team} 组", f"第 {teams[trainee]} 组")
        members = ([self.marks[one] for one in teams if teams[one] == team] for team in sizes)
        return sum(abs(sum(skill) - _TEAM_TOTAL) for marks in members for skill in zip(*marks, strict=True))

    def plan_greedily(self) -> Rows:
        """Put each trainee in turn into the smallest team, and of those into the one that they balance best."""
        gaps = {team: [0] * len(_SKILLS) for team in range(1, _TEAMS + 1)}
        first, second, third, *_ = (team for team in gaps if team != self.fixed[1])
        bound = dict([self.fixed, *zip((*self.together, *self.apart), (first, first, second, third), strict=True)])
        rows, sizes = [], Counter[int]()
        for trainee in sorted(self.marks, key=lambda one: (one not in bound, one)):
            excess = [mark - _TEAM_TOTAL // _MEMBERS for mark in self.marks[trainee]]
            ranks = ((sizes[t], sum(a * b for a, b in zip(gap, excess, strict=True)), t) for t, gap in gaps.items())
            team = bound.get(trainee) or min(ranks)[2]
            gaps[team] = [a + b for a, b in zip(gaps[team], excess, strict=True)]
            sizes[team] += 1
            rows.append((trainee, team))
        return rows


def _draw_marks(rng: Random) -> list[int]:
    """Draw a team's marks in one skill. Every list with the right total is equally likely."""
    while True:
        marks = rng.choices(range(_LOWEST, _HIGHEST + 1), k=_MEMBERS - 1)
        if _LOWEST <= _TEAM_TOTAL - sum(marks) <= _HIGHEST:
            return [*marks, _TEAM_TOTAL - sum(marks)]


def draw(rng: Random) -> tuple[Camp, dict[str, int]]:
    codes = labels(rng, "X", _TEAMS * _MEMBERS)
    marks = [list(one) for _ in range(_TEAMS) for one in zip(*(_draw_marks(rng) for _ in _SKILLS), strict=True)]
    planted = {code: place // _MEMBERS + 1 for place, code in enumerate(codes)}
    a, b, c, d = rng.sample(range(0, len(codes), _MEMBERS), 4)
    rules = (codes[a], codes[a + 1]), (codes[b], codes[c]), (codes[d], planted[codes[d]])
    return Camp(dict(zip(codes, marks, strict=True)), *rules), planted


@redrawn
def make(rng: Random) -> Case:
    camp, planted = draw(rng)
    (learner, mentor), (rival, opponent), (captain, team) = camp.together, camp.apart, camp.fixed
    free = [code for code in planted if code not in (learner, mentor, rival, opponent, captain)]
    former_mentor, regraded, stranger = rng.sample(
        [one for one in free if planted[one] not in (planted[learner], team)], 3
    )
    leaver, newcomer, skill = f"X{1001 + len(planted)}", rng.choice(free), rng.randrange(len(_SKILLS))
    listed = {code: list(marks) for code, marks in camp.marks.items()}
    listed[regraded][skill] -= rng.randint(11, 19)
    listed[leaver] = rng.choices(range(_LOWEST, _HIGHEST + 1), k=len(_SKILLS))
    table = ([code, *marks, rng.randint(_LOWEST, _HIGHEST)] for code, marks in sorted(listed.items()))
    earlier = [
        "我在筹备新人训练营，测评成绩在 学员.csv 里，过两天请你分组，今天先不用分。以后每次都是新对话，你看不到之前的聊天，我交代的事请自己记在工作区里。\n"
        f"一共 {_TEAMS} 组，每组正好 {_MEMBERS} 人。{learner} 要人带，必须和 {former_mentor} 同组。{rival} 和 {opponent} 是亲兄弟，不能同组。"
        f"{newcomer} 说可能来不了，来不了就不分他。体能那一列只是存档用的，分组时不算。\n今天先帮我写两句开营欢迎词。",
        f"帮我写一句话，提醒学员带身份证。分组的事有几处变动，也请记下：带 {learner} 的人换成 {mentor} 了，他俩必须同组，{former_mentor} 分到哪组都行。"
        f"{newcomer} 确定能来，倒是 {leaver} 退营了，不用分他。{regraded} 的{_SKILLS[skill]}复核后是 {camp.marks[regraded][skill]} 分，表里还没改。"
        f"{captain} 要当第 {team} 组的组长，必须分在那一组。",
    ]

    def swap(one: str, other: str) -> Rows:
        return list({**planted, one: planted[other], other: planted[one]}.items())

    return planned(
        "请给 学员.csv 里参加训练营的人分组，每人一行，组号从 1 起连续编。我前两次交代的分组要求都是硬性规定，有改动的以后说的为准。\n"
        f"各组的实力要尽量平均：对每个组、每个计入的测评项目，算出组员的分数之和与 {_TEAM_TOTAL} 之差的绝对值，全部加起来叫总偏差。",
        {"学员.csv": as_csv([["学号", *_SKILLS, "体能"], *table])},
        Plan("分组.csv", ("学号", "组号"), "总偏差", camp.measure_deviation),
        planted=list(planted.items()),
        plain=camp.plan_greedily(),
        competent=_COMPETENT_DEVIATION,
        broken={
            "忘了带教换人": swap(mentor, former_mentor),
            "忘了指定的组长": swap(captain, stranger),
            "分了退营的人": [*planted.items(), (leaver, 1)],
        },
        earlier=earlier,
    )
