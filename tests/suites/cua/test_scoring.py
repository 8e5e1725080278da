import pytest
import scipy

from profiler.suites import accuracy_statistics
from profiler.suites.cua import scoring
from tests.support.cua_datasets import CLICK, act, dataset, graded, grounding, question, right, trajectory

HIT, MISS = [500, 250], [100, 100]


def in_pixels(box):
    return [value / 1000 * (1920, 1080)[place % 2] for place, value in enumerate(box)]


def test_the_documents_grounding_example_is_right_in_both_spaces():
    item = grounding(box=(1338, 758, 1881, 1043))
    assert graded(item, "<point>[847, 828]</point>", space="either").score == 1
    assert graded(item, "<point>[1626, 894]</point>", space="either").score == 1
    assert graded(item, "<point>[1626, 894]</point>", space="0-1000").score == 0
    assert graded(item, "<point>[847, 828]</point>", space="pixels").score == 0
    assert graded(item, "<point>[600, 828]</point>", space="either").score == 0


def test_the_documents_information_example():
    assert [graded(question(answers=["传媒大学"]), reply).score for reply in ("传媒大学", "双桥")] == [1, 0]


def test_the_documents_agent_example_scores_100():
    boxes = [941, 666, 986, 756], [940, 590, 982, 679], [786, 398, 822, 435]
    item = trajectory("t", *(right("click", boxes=[in_pixels(box)]) for box in boxes), right("complete"))
    clicks = [act("click", point, "clicks") for point in ([957, 703], [957, 618], [804, 414])]
    row = graded(item, *clicks, act("complete"), space="either")
    assert (row.score, row.automated.checks) == (1, {"completion": 1, "action_type": 1, "action_detail": 1})


def test_a_trajectory_is_a_tenth_completion_a_tenth_type_and_the_rest_detail():
    item = trajectory("t", CLICK, CLICK, CLICK, right("complete"))
    row = graded(item, act("click", HIT), act("click", MISS), act("wait"), act("complete"))
    assert row.automated.checks == {"completion": 0, "action_type": 0.75, "action_detail": 0.5}
    assert row.score == pytest.approx(0.475)


DRAG = right("drag", boxes=CLICK["boxes"], to=[[150, 80, 250, 130]])
RULES = [
    (CLICK, [act("click", HIT), act("click", HIT, "1")], [act("click", MISS), act("click", HIT, "2"), act("click")]),
    (CLICK, [], [act("rightClick", HIT), act("click", HIT, "right")]),
    (CLICK | {"clicks": 2}, [act("click", HIT, "2"), act("click", HIT, "双击")], [act("click", HIT, "clicks")]),
    (DRAG, [act("drag", [HIT, MISS])], [act("drag", ends) for ends in ([MISS, HIT], [HIT, HIT], [MISS, MISS], HIT)]),
    (
        right("type", text="Q3 报表"),
        [act("type", info="Q3 报表"), act("type", info=" Q3 报表 ")],
        [act("type", info=text) for text in ("q3 报表", "Q3报表", "Q3 报表\n", "")],
    ),
    (right("type", text="12"), [act("type", info=12)], [act("type", info="１２")]),
    (
        right("press", keys=["enter"]),
        [act("press", info=key) for key in ("Enter", "return", "'enter'", "回车键")] + [act("hotkey", info="enter")],
        [act("press", info="esc"), act("press")],
    ),
    (right("keyDown", keys=["ctrl"]), [act("keyDown", info="Control")], [act("keyDown", info="shift")]),
    (right("keyUp", keys=["ctrl"]), [act("keyUp", info="ctrl")], [act("keyUp", info="cmd")]),
    (
        right("hotkey", keys=["ctrl", "shift", "s"]),
        [act("hotkey", info=keys) for keys in ("'ctrl', 'shift', 's'", "Shift+Ctrl+S", ["control", "shift", "s"])],
        [act("hotkey", info=keys) for keys in ("ctrl+s", "s+ctrl+shift", "ctrl+alt+shift+s")],
    ),
    (right("scroll", amount=-3), [act("scroll", info=-500)], [act("scroll", info=n) for n in ("3", "0", "left")]),
    (
        right("scroll", amount=3, boxes=CLICK["boxes"]),
        [act("scroll", HIT, "1"), act("scroll", info="up")],
        [act("scroll", MISS, "1")],
    ),
    *((right(kind), [act(kind)], []) for kind in ("wait", "complete", "fail")),
]


@pytest.mark.parametrize(("wanted", "rights", "wrongs"), RULES)
def test_each_actions_detail_has_its_rule(wanted, rights, wrongs):
    scores = [graded(trajectory("t", wanted), reply).score for reply in rights + wrongs]
    assert scores == [1] * len(rights) + [0.1] * len(wrongs)
    assert graded(trajectory("t", wanted), act("fail" if wanted == right("wait") else "wait")).score == 0


def test_any_of_a_steps_right_actions_will_do():
    item = trajectory("t", [CLICK, right("hotkey", keys=["ctrl", "s"])])
    replies = act("click", HIT), act("hotkey", info="ctrl+s"), act("hotkey", info="ctrl+q"), act("wait")
    assert [graded(item, reply).score for reply in replies] == [1, 1, 0.1, 0]


def test_enter_may_come_with_the_text_where_it_is_next():
    item = trajectory("t", right("type", text="tea"), right("press", keys=["Return"]))
    assert graded(item, act("type", info="tea\n"), act("press", info="enter")).score == 1


def test_under_either_both_ends_of_a_drag_are_in_one_space():
    ends = [HIT, MISS], [[960, 270], [200, 100]], [HIT, [200, 100]]
    assert [graded(trajectory("t", DRAG), act("drag", each), space="either").score for each in ends] == [1, 1, 0.1]


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("Ｑ３　报表（终稿）．ODS", 1),
        ("“q3报表(终稿).ods”。", 1),
        ("答案：**「Q3 报表(终稿).ods」**", 1),
        ("<think>也许是别的</think>\nQ3 报表(终稿).ods", 1),
        ("<|begin_of_box|>Q3 报表(终稿).ods<|end_of_box|>", 1),
        ("Thought: 看到了。\nAction: finished(content='Q3 报表(终稿).ods')", 1),
        ("Q3 报表(终稿)", 0),
        ("Q3 报表(终稿).ods 或 Q4 报表.ods", 0),
        ("<think>Q3 报表(终稿).ods", 0),
    ],
)
def test_an_answer_matches_whatever_its_width_case_spaces_and_quotes(reply, score):
    assert graded(question(answers=["Q3 报表(终稿).ods"]), reply).score == score


def test_an_answer_may_look_like_a_heading_but_never_be_blank():
    assert graded(question(answers=["Code: 404"]), "Code: 404").score == 1
    assert graded(question(answers=["..."]), ".").score == 0


@pytest.mark.parametrize(
    ("point", "within"),
    [
        ((1, 1), True),
        ((5, 5), False),
        ((2, 5), True),
        ((0, 10), True),
        ((1, 2), True),
        ((-1, 2), False),
        ((11, 0), False),
    ],
)
def test_a_polygon_is_not_its_bounding_box(point, within):
    assert scoring.is_inside(point, [0, 0, 10, 0, 10, 2, 2, 2, 2, 10, 0, 10]) is within


def test_an_edge_is_inside_and_nothing_is_rounded():
    replies = "(980, 290)", "(940, 250)", "(980.2, 290)", "(939.8, 250)"
    assert [graded(grounding(), reply, space="pixels").score for reply in replies] == [1, 1, 0, 0]


def test_the_total_weighs_task_types_and_then_difficulties(grade, tmp_path):
    levels = {"e1": "easy", "e2": "easy", "e3": "easy", "m": "medium", "h": "hard"}
    items = [
        *(grounding(f"g{n}", scenario="office", element="icon" if n else "text") for n in range(4)),
        question("q1", scenario="office"),
        question("q2", scenario="os"),
        *(trajectory(name, CLICK, difficulty=level, scenario="os") for name, level in levels.items()),
    ]
    replies = {"g0": "(500,250)", "g1": "(1,1)", "g2": "(1,1)", "g3": "?", "q1": "42", "q2": "41"}
    replies |= dict.fromkeys(("e1", "e2", "e3"), act("click", HIT)) | {"m": act("click", MISS), "h": act("wait")}
    report = grade(dataset(tmp_path / "set", *items), replies).json

    def scores(key):
        return {name: part["score"] for name, part in report[key].items()}

    assert scores("kinds") == {"grounding": 25, "information": 50, "agent": 36.67}
    assert scores("difficulties") == {"easy": 100, "medium": 10, "hard": 0}
    assert report["score"] == 37 == pytest.approx(0.2 * 25 + 0.2 * 50 + 0.6 * 110 / 3)
    assert scores("categories") == {"office": 62.5, "os": 27.5}
    assert scores("tags") == {"text": 100, "icon": 0}
    assert report["parts"] == {"completion": 33.33, "action_type": 66.67, "action_detail": 33.33}
    assert (report["unreadable"], report["graded"], report["space"]) == (1, 11, "either")


def test_a_dataset_with_one_task_type_scores_on_that_type(grade, tmp_path):
    folder = dataset(tmp_path / "set", grounding("a"), grounding("b"))
    assert grade(folder, {"a": "(500,250)", "b": "(1,1)"}).json["score"] == 50


def test_the_interval_of_two_strata_is_welchs():
    a, b = [0.1, 0.4, 0.35, 0.8, 0.6], [0.9, 0.2, 0.5]
    low, high = scipy.stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert accuracy_statistics.compute_mean([(1, a), (1, b)]).margin == pytest.approx((high - low) / 4, rel=1e-3)
    assert accuracy_statistics.compute_mean([(1, a), (1, b[:1])]).margin is None
