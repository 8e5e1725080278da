"""Each dialect, in words of our own. Unless a case says otherwise, it means pixel (960, 270) of 1920×1080."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from profiler.core.errors import BadInput
from profiler.suites.cua import coordinates
from profiler.suites.cua.replies import parsing
from tests.support.cua_datasets import CLICK, act, graded, grounding, question, trajectory


def tool(**arguments):
    return f"<tool_call>\n{json.dumps({'name': 'computer_use', 'arguments': arguments})}\n</tool_call>"


def claude(**given):
    return json.dumps({"type": "tool_use", "name": "computer", "input": given})


def openai(**action):
    return json.dumps({"type": "computer_call", "call_id": "c7", "action": action})


def gemini(name, **args):
    return json.dumps({"name": name, "args": args})


def code(*lines):
    return "## Thought:\nAt (1, 2).\n## Action:\nClick at (3, 4).\n## Code:\n```python\n" + "\n".join(lines) + "\n```"


POINTS = [
    ("0-1000", "<point>[500,250]</point>"),
    ("0-1000", "位置在这里：<point>［500，２５０］</point>。"),
    ("0-1000", "The form is <point>[x,y]</point>, not <point>[1,2]</point>. So: <point>[500, 250]</point>"),
    ("0-1000", "<point>[480, 240, 520, 260]</point>"),
    ("0-1000", "<point>[500, 250]"),
    ("0-1000", "```json\n[\n  500,\n  250\n]\n```"),
    ("0-1000", "x=500, y=250"),
    ("0-1000", "(500,250)<|im_end|>"),
    ("0-1000", "Answer: [500, 250]\nThat is the button."),
    ("0-1000", "Thought: it is at the top. <point>[500,250]</point>"),
    ("0-1000", "思考：按钮在上方。答案：<point>[500,250]</point>"),
    ("0-1000", "Thought: I should save. Action: click(start_box='(500,250)')"),
    ("0-1000", "<point>[500,250]</point>\n\nAction: click the button"),
    ("0-1000", "It says <|begin_of_box|>保存<|end_of_box|>: <point>[500,250]</point>"),
    ("0-1000", "I will save: left_click(start_box='[500,250]', element_info='User's file')"),
    ("0-1000", 'Not {"bbox_2d": [10,10,30,30]}, and the window is {"x": 0, "y": 0}. So\n<point>[500,250]</point>'),
    ("0-1000", '<action>{"action_type": "click", "action_position": (500,250), "action_info": None}</action>'),
    ("0-1000", "<action>{“action_type”：“click”，“action_position”：[500，250]}</action>\n以上就是 <action> 的内容。"),
    ("0-1000", act("click", [500, 250], "点击右上角的第2个按钮")),
    ("0-1000", act("click", [500, 250], "click the Copyright link")),
    ("gemini", "[240, 480, 260, 520]"),
    ("0-1000", "Past (1, 2) and (3, 4) it lies.\n**Answer:** (500, 250)."),
    ("0-1000", "The menu is at <point>[1,2]</point>.</think>\n<point>[500,250]</point>"),
    ("0-1000", '<action>{{"action_type": "click", "action_position": [500,250], "action_info": "clicks"}}</action>'),
    ("0-1000", "<action>```json\n{'action_type': 'click', 'action_position': [500，250],}\n```</action>"),
    ("0-1000", '"action_type": "click",\n"action_info": "clicks",\n"action_position": [500,250],'),
    ("qwen2.5-vl", tool(action="left_click", coordinate=[966, 273])),
    ("qwen2.5-vl", '<tool_call>{"name": "left_click", "arguments": {"coordinate": [966, 273]}}}</tool_call>'),
    ("qwen2.5-vl", '<tool_call>{"name": "computer_use", "arguments": [966, 273]}</tool_call>'),
    ("qwen2.5-vl", '<tool_call>{"name": "left_click", "arguments": "{\\"coordinate\\": [966, 273]}"}'),
    ("qwen2.5-vl", '```json\n[{"bbox_2d": [956, 263, 976, 283], "label": "Print"}]\n```'),
    ("qwen3-vl", "Thought: near (9, 9).\nAction: Click it.\n" + tool(action="left_click", coordinate=[500, 250])),
    ("qwen3-vl", '[{"point_2d": [500, 250], "label": "Print"}]'),
    ("mai-ui", '<grounding_think>[1,2]</grounding_think>\n<answer>\n{"coordinate":[500,250]}}\n</answer>'),
    (
        "glm-4.5v",
        "<think><|begin_of_box|>[[1,2,3,4]]<|end_of_box|></think><|begin_of_box|>[[480,240,520,260]]<|end_of_box|>",
    ),
    ("glm-4.5v", "<answer>It is at <|begin_of_box|>(480,240,520,260)<|end_of_box|>.</answer>"),
    ("glm-4.5v", "<|begin_of_box|><480,240,520,260><|end_of_box|>"),
    ("glm-4.5v", "<|begin_of_box|>left_click(start_box='[500,250]', element_info='Tab 3, 4')<|end_of_box|>"),
    ("glm-4.5v", "I will print.\nleft_click(start_box='[500,250]')\nMemory:\n[]"),
    ("glm-4.5v", '{"box_2d": [480, 240, 520, 260]}'),
    ("0-1000", '{"action_type": "click", "box_2d": [[480, 240, 520, 260]]}'),
    ("ui-tars", "Thought: Not (1,2).\nAction: click(start_box='<|box_start|>(500,250)<|box_end|>')"),
    ("ui-tars", "Action: click(point='<point>500 250</point>')"),
    ("ui-tars", "Action: click(start_box='<bbox>480 240 520 260</bbox>')"),
    ("ui-tars", "(500,250)"),
    ("ui-tars-1.5", "Thought: 点击。\nAction: click(start_box='(966,273)')"),
    (
        "gui-owl",
        f"<thinking>(1,2)</thinking>{tool(action='click', coordinate=[966, 273])}<conclusion>(3,4)</conclusion>",
    ),
    ("gui-owl-1.5", tool(action="left_click", coordinate=[500, 250])),
    ("gemini", '```json\n[{"box_2d": [240, 480, 260, 520], "label": "Print"}]\n```'),
    ("gemini", '{"point": [250, 500]}'),
    ("gemini", "<point>[500,250]</point>"),
    ("gemini", gemini("click_at", x=500, y=250)),
    ("0-1000", '[{"box_2d": [240, 480, 260, 520], "label": "Print"}]'),
    ("0-1000", '[{"point": [250, 500], "label": "Print"}]'),
    ("0-1000", '{"point": [500, 250]}'),
    ("pixels", claude(action="left_click", coordinate=[960, 270])),
    (
        "pixels",
        '{"type": "tool_use", "toolset_name": "computer", "name": "left_click", "input": {"coordinate": [960, 270]}}',
    ),
    ("pixels", openai(type="click", button="left", x=960, y=270)),
    ("pixels", '{"type": "computer_call", "actions": [{"type": "move", "x": 960, "y": 270}, {"type": "click"}]}'),
    ("opencua", code("import pyautogui", "# pyautogui.click(1, 2)", "pyautogui.click(x=966, y=273)", "time.sleep(1)")),
    ("aguvis", "assistantos\npyautogui.click(x=0.5, y=0.25)"),
    ("0-1", "pyautogui.moveTo(0.5, .25); pyautogui.click()"),
]


@pytest.mark.parametrize(("space", "reply"), POINTS)
def test_every_dialect_points_at_the_same_pixel(space, reply):
    for item in (grounding(), trajectory("t", CLICK)):
        (answer,) = graded(item, reply, space=space).answers
        assert [action.points for action in answer.actions] == [[pytest.approx((960, 270))]]
        assert answer.right


HERE, THERE = (1, 2), (3, 4)
ACTIONS = [
    (
        {"action_type": "click", "points": [HERE], "clicks": 2},
        [
            '<action>{"action_type": "click", "action_position": [1,2], "action_info": "2"}</action>',
            '<action>{"action_type": "click", "action_position": [1,2], "action_info": 2}</action>',
            *(act("click", HERE, count) for count in ({"clicks": 2}, "两次", "clicks=2", "double click")),
            tool(action="double_click", coordinate=HERE),
            "left_double_click(start_box='[1,2]')",
            "Action: left_double(point='<point>1 2</point>')",
            openai(type="double_click", x=1, y=2),
            code("pyautogui.doubleClick(1, 2)"),
            code("pyautogui.click(1, 2, clicks=2)"),
        ],
    ),
    (
        {"action_type": "click", "points": [HERE], "clicks": 3},
        [tool(action="triple_click", coordinate=HERE), code("computer.triple_click(x=1, y=2)")],
    ),
    (
        {"action_type": "click", "points": [HERE], "button": "right"},
        [
            tool(action="right_click", coordinate=HERE),
            "Action: right_single(start_box='(1,2)')",
            openai(type="click", button="right", x=1, y=2),
            code("pyautogui.rightClick(x=1, y=2)"),
        ],
    ),
    ({"action_type": "click", "points": [HERE], "button": "middle"}, ["middle_click(start_box='[1,2]')"]),
    ({"action_type": "click"}, [claude(action="left_click")]),
    ({"action_type": "moveTo", "points": [HERE]}, ["hover(start_box='[1,2]')", gemini("hover_at", x=1, y=2)]),
    (
        {"action_type": "drag", "points": [HERE, THERE]},
        [
            '<action>{"action_type": "drag", "action_position": [[1,2],[3,4]]}</action>',
            tool(action="mouse_move", coordinate=HERE) + "\n" + tool(action="left_click_drag", coordinate=THERE),
            tool(action="drag", coordinate=HERE, coordinate2=THERE),
            "left_drag(start_box='[1,2]', end_box='[3,4]')",
            "Action: drag(start_point='<point>1 2</point>', end_point='<point>3 4</point>')",
            gemini("drag_and_drop", x=1, y=2, destination_x=3, destination_y=4),
            claude(action="left_click_drag", start_coordinate=HERE, coordinate=THERE),
            openai(type="drag", path=[{"x": 1, "y": 2}, {"x": 9, "y": 9}, {"x": 3, "y": 4}]),
            code("pyautogui.moveTo(x=1, y=2)", "pyautogui.dragTo(x=3, y=4, button='left')"),
            code("pyautogui.moveTo(1, 2)", "pyautogui.mouseDown()", "pyautogui.moveTo(3, 4)", "pyautogui.mouseUp()"),
        ],
    ),
    ({"action_type": "drag", "points": [THERE]}, [tool(action="left_click_drag", coordinate=THERE)]),
    (
        {"action_type": "type", "text": "it's (5, 6)\n"},
        [
            tool(action="type", text="it's (5, 6)\n"),
            r"Action: type(content='it\'s (5, 6)\n')",
            r"Action: type(content='it's (5, 6)\n')",
            code("""pyautogui.write(message="it's (5, 6)")""", "pyautogui.press(keys=['enter'])"),
            openai(type="type", text="it's (5, 6)\n"),
        ],
    ),
    ({"action_type": "type", "text": "click(1, 2)"}, [tool(action="type", text="click(1, 2)")]),
    ({"action_type": "type", "text": '{"x": 1, "y": 2}'}, ["""type(content='{"x": 1, "y": 2}')"""]),
    (
        {"action_type": "type", "points": [HERE], "text": "茶\n"},
        [gemini("type_text_at", x=1, y=2, text="茶", press_enter=True)],
    ),
    (
        {"action_type": "hotkey", "keys": ["ctrl", "s"]},
        [
            """<action>{"action_type": "hotkey", "action_info": "'ctrl','s'"}</action>""",
            '<action>{"action_type": "press", "action_info": "Ctrl+S"}</action>',
            """<action>{"action_type": "hotkey", "action_info": 'ctrl','s'}</action>""",
            tool(action="key", keys=["ctrl", "s"]),
            "key(keys='ctrl+s')",
            "Action: hotkey(key='ctrl s')",
            gemini("key_combination", keys="Control+S"),
            claude(action="key", text="ctrl+s"),
            openai(type="keypress", keys=["CTRL", "S"]),
            code("pyautogui.hotkey('ctrl', 's')"),
            code("pyautogui.hotkey(keys=['ctrlleft', 'S'])"),
        ],
    ),
    ({"action_type": "hotkey", "keys": ["ctrl", "+"]}, ["key(keys='ctrl++')", "key(keys='ctrl+plus')"]),
    (
        {"action_type": "press", "keys": ["pagedown"]},
        [claude(action="key", text="Page_Down"), "Action: hotkey(key='page down')", code("pyautogui.press('pgdn')")],
    ),
    (
        {"action_type": "press", "keys": ["down", "down"]},
        [code("pyautogui.press('down', presses=2)"), code("pyautogui.press('down')", "pyautogui.press('ArrowDown')")],
    ),
    ({"action_type": "keyDown", "keys": ["shift"]}, [code("pyautogui.keyDown('Shift_L')")]),
    (
        {"action_type": "scroll", "amount": -3},
        [
            '<action>{"action_type": "scroll", "action_info": "-3"}</action>',
            *(act("scroll", info=said) for said in ("down 3", "向下滚动 3 格", "\u22123")),
            tool(action="scroll", pixels=-3),
            "scroll(direction='down', step=3)",
            gemini("scroll_document", direction="down", magnitude=3),
            claude(action="scroll", scroll_direction="down", scroll_amount=3),
            openai(type="scroll", scroll_x=0, scroll_y=3),
            code("pyautogui.scroll(-3)"),
        ],
    ),
    (
        {"action_type": "scroll", "points": [HERE], "amount": 1},
        ["Action: scroll(start_box='(1,2)', direction='up')", code("pyautogui.moveTo(1, 2)", "pyautogui.scroll(1)")],
    ),
    (
        {"action_type": "scroll", "amount": 3, "sideways": True},
        [tool(action="hscroll", pixels=3), openai(type="scroll", scroll_x=3, scroll_y=0)],
    ),
    ({"action_type": "wait"}, ["WAIT()", "Action: wait()", gemini("wait_5_seconds"), tool(action="wait", time=3)]),
    (
        {"action_type": "complete"},
        ["DONE()", "Action: finished()", tool(action="terminate", status="success"), '"action_type": "complete",'],
    ),
    (
        {"action_type": "fail"},
        ["FAIL()", "Action: call_user()", code("computer.terminate(status='failure')"), '{"action_type": "fail"}'],
    ),
    ({"action_type": "complete"}, ["<action>complete</action>"]),
    (
        {"action_type": "other", "points": [HERE], "text": "longpress"},
        ['{"name": "long_press", "arguments": {"coordinate": [1, 2]}}', tool(action="long_press", coordinate=HERE)],
    ),
    ({"action_type": "other", "points": [HERE], "text": "pyautogui.drag"}, [code("pyautogui.drag(1, 2)")]),
    ({"action_type": "other", "text": "screenshot"}, [claude(action="screenshot"), openai(type="screenshot")]),
]


@pytest.mark.parametrize(("meant", "reply"), [(meant, reply) for meant, forms in ACTIONS for reply in forms])
def test_every_dialect_names_the_same_action(meant, reply):
    assert [action.model_dump(exclude_defaults=True) for action in parsing.parse_actions(reply)] == [meant]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot see a screenshot.",
        "There are 3 buttons in 2 rows.",
        "The toolbar starts at (10, 20), and",
        "<think>It could be <point>[500,250]</point>, or",
        "Thought: it lies at (500,250)",
        "Thought: possibly at\n(500,250)",
        "Candidates:\n(10, 10)\n(500, 250)",
        "[10,10]\n[990,490]",
        "Action: drag(start_point='<point>10 10</point>', end_point='<point>500 250</point>'",
        pytest.param(f"pyautogui.press(0x{'f' * 5000})", id="huge"),
        "<point>[x,y]</point>",
        "<point>[500]</point>",
        "<point>[1,2,3]</point>",
        '{"coordinate": [NaN, 1e999]}',
        '{"coordinate": [true, false]}',
        "pyautogui.click(x=500,",
    ],
)
def test_a_reply_without_an_answer_is_unreadable_and_scores_0(reply):
    row = graded(grounding(), reply)
    assert (row.score, row.answers[0].unreadable) == (0, True)


def test_a_reply_that_was_cut_short_has_only_the_answer_that_it_marks():
    said = (
        "It may be\n(5, 6)",
        "Thought: maybe <point>[5,6]</point>, or",
        "<point>[5,6]</point> because",
        "Answer: (5, 6)",
    )
    assert [parsing.parse_point(reply, cut=True) for reply in said] == [None, None, (5, 6), (5, 6)]


def test_a_draft_in_prose_gives_way_to_the_answer():
    reply = f"I might {tool(action='wait')} but no.\n{tool(action='terminate', status='success')}"
    assert [action.action_type for action in parsing.parse_actions(reply)] == ["complete"]


def test_a_reply_is_never_run(tmp_path):
    reply = code(f"open({str(tmp_path / 'a')!r}, 'w')", f"pyautogui.click(x=open({str(tmp_path / 'b')!r}, 'w'), y=2)")
    assert parsing.parse_point(reply) is None
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("piece", ["{", '{"a":', "[{", "click(", "\nclick(", "<think>", "<point>", "1 ", "'", "9", " "])
def test_a_model_that_loops_is_only_unreadable(piece):
    assert graded(grounding(), piece * 100_000).answers[0].unreadable


_NAMES = ["click", "drag", "scroll", "press", "hotkey", "type", "move", "mouseDown", "mouseUp", "terminate"]
_FIELDS = [
    "action",
    "action_type",
    "name",
    "arguments",
    "action_position",
    "action_info",
    "keys",
    "path",
    "x",
    "y",
    "presses",
    "clicks",
    "box_2d",
    "text",
]
_LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.sampled_from(_NAMES)
_VALUES = st.recursive(
    _LEAVES, lambda v: st.lists(v, max_size=4) | st.dictionaries(st.sampled_from(_FIELDS), v), max_leaves=6
)


@given(st.lists(st.tuples(st.sampled_from(_NAMES), st.dictionaries(st.sampled_from(_FIELDS), _VALUES)), max_size=3))
def test_whatever_an_action_holds_it_gets_a_score_that_can_be_stored(calls):
    as_json = json.dumps([{"action_type": name} | given for name, given in calls])
    as_code = "\n".join(f"{name}({', '.join(f'{k}={v!r}' for k, v in given.items())})" for name, given in calls)
    for item in (grounding(), question(), trajectory("t", CLICK)):
        for reply in (as_json, as_code):
            row = graded(item, reply, space="either")
            assert 0 <= type(row).model_validate_json(json.dumps(row.model_dump(), allow_nan=False)).score <= 1


@pytest.mark.parametrize(
    ("size", "most", "resized"),
    [
        ((1920, 1080), None, (1932, 1092)),
        ((1280, 720), None, (1288, 728)),
        ((1366, 768), None, (1372, 756)),
        ((2560, 1440), None, (2548, 1428)),
        ((3840, 2160), None, (3836, 2156)),
        ((6016, 3384), None, (4760, 2688)),
        ((1920, 1080), 1_003_520, (1316, 728)),
        ((1190, 1190), None, (1176, 1176)),
        ((20, 20), None, (56, 56)),
    ],
)
def test_smart_resize_gives_the_published_sizes_and_keeps_them(size, most, resized):
    convention = coordinates.resolve_convention("resized", "", most, None)
    assert convention.fit_size(size) == convention.fit_size(resized) == resized


@pytest.mark.parametrize(
    ("size", "sent"), [((1280, 720), (1280, 720)), ((1920, 1080), (1456, 819)), ((3000, 500), (1568, 261))]
)
def test_claude_gets_an_image_that_its_service_will_not_shrink(size, sent):
    assert coordinates.resolve_convention("claude", "", None, None).fit_size(size) == sent


@pytest.mark.parametrize(
    ("model", "space"),
    [
        ("Qwen/Qwen2.5-VL-7B-Instruct", "resized"),
        ("qwen2.5vl:7b", "resized"),
        ("qwen3-vl-235b-a22b-thinking", "0-1000"),
        ("ByteDance-Seed/UI-TARS-1.5-7B", "resized"),
        ("UI-TARS-72B-DPO", "0-1000"),
        ("UI-TARS-2B-SFT", "0-1000"),
        ("GUI-Owl-7B", "resized"),
        ("GUI-Owl-1.5-8B", "0-1000"),
        ("OpenCUA-32B", "resized"),
        ("OpenCUA-Qwen2-7B", "0-1"),
        ("GLM-4.5V", "0-1000"),
        ("claude-sonnet-4-5", "pixels"),
        ("unheard-of", "either"),
    ],
)
def test_a_models_name_gives_its_space_unless_one_is_declared(model, space):
    assert coordinates.resolve_convention(None, model, None, "either").space == space
    assert coordinates.resolve_convention("0-1", model, None, "either").space == "0-1"


@pytest.mark.parametrize(("space", "key"), [("thousandths", "space_unknown"), (None, "space_needed")])
def test_a_space_is_never_guessed(space, key):
    with pytest.raises(BadInput, match=key):
        coordinates.resolve_convention(space, "unheard-of", None, None)


@pytest.mark.parametrize(
    ("model", "side"), [("claude-sonnet-4-6", 1568), ("anthropic/claude-opus-4.7", 2576), ("claude-sonnet-5", 2576)]
)
def test_a_claude_gets_as_large_a_picture_as_it_takes(model, side):
    assert side * 0.9 < coordinates.resolve_convention(None, model, None, None).fit_size((3840, 2160))[0] <= side
