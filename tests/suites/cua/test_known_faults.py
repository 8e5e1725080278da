"""Faults that other scorers of these datasets and models have had."""

import json

import pytest

from tests.support.cua_datasets import CLICK, act, graded, grounding, right, rows_of, trajectory


def pointed(reply, size=(1920, 1080), **how):
    (answer,) = graded(grounding(size=size), reply, **how).answers
    return answer.actions[0].points[0] if answer.actions else None


def annotations(path, *rows):
    path.write_text(json.dumps(rows))
    return path


def osworld(name, kind, coordinates):
    row = {"id": name, "image_path": "a.png", "image_size": [100, 100], "instruction": "Find it"}
    return row | {"box_type": kind, "box_coordinates": coordinates}


def test_a_screenspot_box_is_a_corner_and_a_size_unless_the_copy_has_fractions(grade, tmp_path):
    row = {"instruction": "Find it", "data_type": "icon", "data_source": "ios"}
    copies = {
        "original": {"img_filename": "a.png", "bbox": [879, 75, 599, 269]},
        "fractions": {"file_name": "a.png", "bbox": [0.4395, 0.075, 0.739, 0.344]},
    }
    for name, fields in copies.items():
        reply = {"id": f"{name}_0", "raw_response": "(1478, 344)", "img_size": [2000, 1000]}
        done = grade(annotations(tmp_path / f"{name}.json", row | fields), [reply], "--space", "pixels", name=name)
        (item,) = json.loads((tmp_path / name / "items.json").read_bytes())["items"]
        assert (done.json["score"], item["boxes"]) == (100, [pytest.approx([879, 75, 1478, 344])])


def test_a_box_reply_is_its_centre():
    assert pointed("<box>100 200 300 400</box>", (1000, 1000)) == (200, 300)


def test_thousandths_are_divided_whatever_the_size_of_the_image():
    assert pointed("(500, 250)", space=None, model="qwen3-vl-8b") == (960, 270)
    assert pointed("[769, 70]", (800, 600), space=None, model="qwen3-vl-8b") == pytest.approx((615.2, 42))


def test_the_divisor_is_1000():
    assert pointed("(900, 0)", (3840, 2160)) == (3456, 0)


def test_reasoning_gives_no_point_and_magnitude_no_space():
    assert pointed("The window spans (0, 0) to (1, 1).\nAnswer: [500, 250]") == (960, 270)
    assert pointed("The window spans (0, 0) to (1, 1).") is None
    assert pointed("(500, 250)", space="pixels") == (500, 250)
    assert pointed("(1, 1)") == pytest.approx((1.92, 1.08))


@pytest.mark.parametrize(
    ("wanted", "good", "bad"),
    [
        (right("scroll", amount=-3), "pyautogui.scroll(-3)", "pyautogui.scroll(3)"),
        (right("hotkey", keys=["ctrl", "v"]), "pyautogui.hotkey('ctrl', 'v')", "pyautogui.hotkey('v', 'ctrl')"),
        (right("press", keys=["down"]), "pyautogui.press(['down'])", "pyautogui.press(['down', 'down'])"),
        (CLICK, "pyautogui.click(500, 250)", "pyautogui.click(500, 250)\npyautogui.hotkey('alt', 'f4')"),
        (CLICK, "print(1)\npyautogui.click(500, 250)", "pyautogui.click(1, 1)\nprint(1)\npyautogui.click(500, 250)"),
        (CLICK, act("click", [500, 250]), act("click", [500, 250]) + act("complete")),
    ],
)
def test_a_wrong_or_surplus_action_gets_no_credit_for_its_detail(wanted, good, bad):
    details = [graded(trajectory("t", wanted), reply).automated.checks["action_detail"] for reply in (good, bad)]
    assert details == [1, 0]


def test_a_polygon_of_four_numbers_is_a_box_and_an_odd_one_is_refused(grade, tmp_path):
    path = annotations(tmp_path / "g.json", osworld("p", "polygon", [10, 10, 30, 30]))
    assert grade(path, {"p": "(20, 20)"}, "--space", "pixels").json["score"] == 100
    assert grade(path, {"p": "(35, 35)"}, "--space", "pixels", name="beside").json["score"] == 0
    annotations(path, osworld("p", "polygon", [10, 10, 30, 30, 50]))
    done = grade(path, {"p": "(20, 20)"}, "--space", "pixels", name="odd")
    assert (done.code, "the item p is wrong" in done.err, "pairs of a polygon" in done.err) == (2, True, True)


def test_only_the_refusal_that_the_prompt_states_is_one(grade, tmp_path):
    said = ["<point>[-1,-1]</point>", "Please wait while I look.", "There is no such button.", "(-1, 5)", "(0, 0)"]
    rows = [osworld(f"r{n}", "refusal", [0, 0, 0, 0]) for n in range(5)] + [osworld("b", "bbox", [0, 0, 9, 9])]
    replies = {f"r{n}": reply for n, reply in enumerate(said)} | {"b": said[0]}
    grade(annotations(tmp_path / "g.json", *rows), replies, "--space", "0-1000")
    assert [row["score"] for row in rows_of(tmp_path / "r").values()] == [1, 0, 0, 0, 0, 0]


def test_a_point_in_fractions_is_not_padded_into_a_hit():
    item = grounding(box=(192, 108, 384, 216))
    assert [graded(item, reply, space="0-1").score for reply in ("(0.9, 0.9)", "(0.15, 0.15)")] == [0, 1]


def test_ui_tars_1_5_is_not_scaled_as_1_0():
    reply = "Action: click(start_box='(1000,500)')"
    assert pointed(reply, space=None, model="UI-TARS-1.5-7B") == pytest.approx((993.8, 494.5), abs=0.05)
    assert pointed(reply, space=None, model="UI-TARS-7B-DPO") == (1920, 540)


def test_square_brackets_and_bbox_tags_are_read():
    assert pointed("click(start_box='[10, 850, 50, 890]')", (1000, 1000)) == (30, 870)
    assert pointed("click(start_box='<bbox>637 964 637 964</bbox>')", (1000, 1000)) == (637, 964)


def test_a_servers_pixel_budget_is_a_setting():
    assert pointed("(364, 658)", (1080, 1920), space="resized", max_pixels=1_003_520) == (540, 960)


def test_a_point_on_a_shrunk_screenshot_is_mapped_back():
    assert pointed("(303, 640)", (1440, 3040), space="pixels", sent=(606, 1280)) == (720, 1520)
