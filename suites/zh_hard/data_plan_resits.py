from collections import Counter
from dataclasses import dataclass
from random import Random

from _answers import redrawn
from _cast import as_csv
from _office import crowd, places
from _planning import CHAT, Cells, Plan, Rows, group_chat, labels, planned, require, require_once, whole
from taskkit import Case

TITLE = "排一张撞车最少的补考表"
TITLE_EN = "Timetable resit exams with the fewest clashes"
CATEGORY = "data_processing"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_SESSIONS, _ROOMS = 10, 38
# The students of each college. The fewer there are, the less their courses reveal of the planted timetable.
_STUDENTS = range(2550, 3050, 50)
_COMPETENT_CLASHES = 350


@dataclass(frozen=True)
class Resits:
    colleges: dict[str, str]  # Each course's college.
    students: list[list[str]]  # Each student's courses.
    barred: dict[str, int]  # The session that a course cannot have.

    def count_clashes(self, cells: Cells) -> int:
        require_once((course for course, _ in cells), self.colleges, "课程", complete=True)
        sessions = {course: whole(cell, "场次") for course, cell in cells}
        for course, session in sessions.items():
            require(1 <= session <= _SESSIONS, f"{course} 的场次在 1 到 {_SESSIONS} 之间", session)
            require(session != self.barred.get(course), f"{course} 不排在第 {session} 场", f"第 {session} 场")
        for (college, session), count in Counter((self.colleges[c], s) for c, s in sessions.items()).items():
            require(count <= _ROOMS + 1, f"{college}第 {session} 场至多 {_ROOMS + 1} 门", f"{count} 门")
        return sum(len({sessions[course] for course in courses}) < len(courses) for courses in self.students)

    def plan_greedily(self) -> Rows:
        """Give each course in turn the session in which it meets the fewest courses of its students."""
        met: dict[str, list[str]] = {course: [] for course in self.colleges}
        for courses in self.students:
            for course in courses:
                met[course] += courses
        sessions: dict[str, int] = {}
        used: Counter[tuple[str, int]] = Counter()
        for course in sorted(met, key=lambda one: (one not in self.barred, -len(met[one]), one)):
            college, clashes = self.colleges[course], Counter(sessions.get(other) for other in met[course])
            free = [s for s in range(1, _SESSIONS + 1) if used[college, s] <= _ROOMS and s != self.barred.get(course)]
            sessions[course] = min(free, key=lambda session: clashes[session])
            used[college, sessions[course]] += 1
        return list(sessions.items())


def draw(rng: Random) -> tuple[Resits, dict[str, int]]:
    codes = iter(labels(rng, "K", len(_STUDENTS) * _SESSIONS * _ROOMS))
    colleges: dict[str, str] = {}
    planted: dict[str, int] = {}
    students = []
    for name, count in zip(places(rng, len(_STUDENTS)), _STUDENTS, strict=True):
        sittings = [[next(codes) for _ in range(_ROOMS)] for _ in range(_SESSIONS)]
        for session, courses in enumerate(sittings, 1):
            colleges |= dict.fromkeys(courses, f"{name}学院")
            planted |= dict.fromkeys(courses, session)
        students += [sorted(rng.choice(courses) for courses in rng.sample(sittings, 3)) for _ in range(count)]
    rng.shuffle(students)
    barred = {
        course: rng.choice([session for session in range(1, _SESSIONS + 1) if session != planted[course]])
        for course in rng.sample(list(planted), 3)
    }
    return Resits(colleges, students, barred), planted


@redrawn
def make(rng: Random) -> Case:
    resits, planted = draw(rng)
    listed = {f"S{number}": courses for number, courses in enumerate(resits.students, 260_001)}
    corrected, withdrawn = rng.sample(list(listed), 2)
    right_course, *others = listed[corrected]
    wrong_course = rng.choice([course for course in planted if course not in listed[corrected]])
    listed[corrected] = sorted([wrong_course, *others])
    resits.students.remove(listed[withdrawn])
    teachers, (moved, session) = crowd(rng, 3), next(iter(resits.barred.items()))
    notices = [
        f"{moved} 的主考{teachers[0]}第 {planted[moved]} 场有会，这门课别排那一场",
        f"{corrected} 的报名录错了，他要考的是 {right_course}，不是 {wrong_course}",
        f"每个学院又借到一间教室，每场可以考 {_ROOMS + 1} 门了",
        *(
            f"{teacher}第 {barred} 场来不了，{course} 不能排在那一场"
            for teacher, (course, barred) in zip(teachers[1:], list(resits.barred.items())[1:], strict=True)
        ),
        f"{withdrawn} 休学了，他的补考全部取消",
        f"{teachers[0]}的会改到第 {session} 场了，原来那一场可以排，避开第 {session} 场就行",
    ]
    return planned(
        f"请排这学期的补考表，每门课一行，场次写 1 到 {_SESSIONS}。一个学生只要有两门课排在同一场，就算撞车，得单独给他另出卷子。\n"
        "规定：\n1. 课程.csv 里的每门课都要排，而且只排一场。\n"
        f"2. 每个学院有 {_ROOMS} 间教室，一门课占一间，学院之间不能互借。\n"
        "3. 主考老师来不了的场次不能排他的课。",
        {
            "课程.csv": as_csv([["课程", "学院"], *sorted(resits.colleges.items())]),
            "补考报名.csv": as_csv([["学号", "补考课程"], *([key, "、".join(one)] for key, one in listed.items())]),
            CHAT: group_chat(rng, notices),
        },
        Plan("补考表.csv", ("课程", "场次"), "撞车的学生人数", resits.count_clashes),
        planted=list(planted.items()),
        plain=resits.plan_greedily(),
        competent=_COMPETENT_CLASHES,
        broken={
            "排在主考来不了的场次": list({**planted, moved: session}.items()),
            "漏排一门": list(planted.items())[1:],
            "教室不够": [(course, 2 if one == 1 else one) for course, one in planted.items()],
        },
    )
