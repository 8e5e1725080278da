import json
import struct
import zlib
from collections import Counter

import pytest
from PIL import Image

from profiler.suites.cua import dataset_validation
from profiler.suites.cua.dataset import KINDS, OWN, SCENARIOS
from tests.support.cua_datasets import CLICK, act, dataset, grounding, public, replies_file, right, rows_of, trajectory
from tests.support.cua_rig import THOUSANDTHS, Oracle, items_of


def test_our_set_has_what_its_manual_says():
    items = items_of().values()
    kinds, steps = Counter(item.kind for item in items), [step for item in items for step in item.steps]
    assert all(kinds[kind] >= least for kind, least in zip(KINDS, (120, 40, 24), strict=True))
    levels = [("grounding", None), ("information", None), *(("agent", level) for level in ("easy", "medium", "hard"))]
    assert {(i.scenario, i.kind, i.difficulty) for i in items} == {(s, *level) for s in SCENARIOS for level in levels}
    assert len({step.actions[0].action_type for step in steps}) == 11
    assert {item.element for item in items if item.kind == "grounding"} == {"icon", "text"}
    assert len({screen.size for item in items for screen in item.screens}) >= 2
    assert all(item.steps[-1].actions[0].action_type in ("complete", "fail") for item in items if item.steps)
    assert len({item.instruction for item in items}) == len(items)
    assert {OWN / screen.image for item in items for screen in item.screens} == set(OWN.glob("images/*"))
    assert sum(path.stat().st_size for path in OWN.glob("images/*")) < 15_000_000


def test_our_set_passes_its_check(clawprof):
    assert clawprof("suite", "check", "cua", "--json").json["passed"]


def test_the_check_finds_a_target_off_the_screen_and_one_too_thin_to_hit(clawprof, tmp_path):
    items = grounding("good"), grounding("off", (2000, 10, 2040, 30)), grounding("thin", (100.2, 10, 100.4, 30))
    done = clawprof("suite", "check", "cua", "--dataset", dataset(tmp_path / "set", *items))
    assert done.code == 1
    assert ["off: A target lies off" in done.out, "thin: Its own answer" in done.out, "1 of 3" in done.out] == [
        True
    ] * 3


@pytest.mark.parametrize("with_annotations", [False, True])
def test_real_replies_get_their_published_verdicts(grade, tmp_path, with_annotations):
    path = public("replies/mai-ui-8b_screenspot-pro.jsonl")
    published = {row["id"]: row for row in map(json.loads, path.read_bytes().splitlines())}
    folder = None
    if with_annotations:
        folder = tmp_path / "pro"
        (folder / "annotations").mkdir(parents=True)
        labels = [{k: v for k, v in row.items() if k != "raw_response"} for row in published.values()]
        (folder / "annotations" / "all.json").write_text(json.dumps(labels))
        path = {name: row["raw_response"] for name, row in published.items()}
    report = grade(folder, path, "--model", "MAI-UI-8B").json
    assert (report["right"], report["graded"], report["score"], report["better_space"]) == (1060, 1581, 67.05, None)
    assert {name: part["score"] for name, part in report["tags"].items()} == {"text": 81.17, "icon": 44.21}
    found = {
        n: (r["score"] == 1, r["answers"][0]["actions"][0]["points"][0]) for n, r in rows_of(tmp_path / "r").items()
    }
    assert found == {name: (row["correctness"] == "correct", row["pred"]) for name, row in published.items()}


def test_the_wrong_space_is_pointed_out_and_a_stored_run_takes_the_right_one(grade, clawprof, tmp_path):
    report = grade(None, public("replies/mai-ui-8b_screenspot-pro.jsonl"), "--space", "pixels").json
    assert report["better_space"] == {"space": "0-1000", "right": 1060, "right_now": 11, "of": 1581}
    assert "--space 0-1000" in clawprof("suite", "report", tmp_path / "r").out
    again = clawprof("suite", "grade", "cua", tmp_path / "r", "--space", "0-1000", "--json").json
    assert (again["right"], again["space"], again["better_space"]) == (1060, "0-1000", None)


SAMPLES = [
    ("screenspot", "ScreenSpot", 24, {"desktop", "mobile", "web"}, "screenspot_web_0", [2321, 129, 2529, 199]),
    ("screenspot-v2", "ScreenSpot-v2", 24, {"desktop", "mobile", "web"}, None, None),
    ("screenspot-pro", "ScreenSpot-Pro", 25, None, "excel_macos_0", [1177, 926, 1300, 942]),
    ("osworld-g", "OSWorld-G", 26, {"bbox", "polygon", "refusal"}, "0FOB4CLBT2-0", [1422.9, 326.4, 1449.58, 354.8]),
    ("osworld-g/benchmark/OSWorld-G_refined.json", "OSWorld-G refined", 26, None, None, None),
    ("agentnetbench/annotations_only", "AgentNetBench", 2, None, None, None),
]


@pytest.mark.parametrize(("sample", "name", "count", "categories", "known", "box"), SAMPLES)
def test_public_sets_are_graded_without_their_images(grade, sample, name, count, categories, known, box):
    items = items_of(public(sample))
    assert not known or items[known].boxes == [pytest.approx(box)]
    rows = []
    for item in items.values():
        item.size = item.size or (3000, 3000)
        said = [
            dataset_validation.build_perfect_reply(item, number, THOUSANDTHS) for number in range(len(item.screens))
        ]
        rows.append({"id": item.id, "raw_response": said, "img_size": item.size})
    report = grade(public(sample), rows, "--space", "0-1000").json
    assert (report["dataset"], report["graded"], report["score"]) == (name, count, 100)
    assert not categories or set(report["categories"]) == categories


def test_agentnetbenchs_own_actions_are_right_by_its_labels(grade, tmp_path):
    folder = public("agentnetbench/annotations_only")
    tasks = [json.loads(path.read_bytes()) for path in folder.glob("*.json")]
    steps = [(task["task_id"], step) for task in tasks for step in reversed(task["steps"])]
    rows = [{"id": name, "step_num": step["step_num"], "raw_response": step["action"]} for name, step in steps]
    report = grade(folder, rows, "--space", "0-1").json
    # One step types a quote that its label lacks.
    assert (report["replies"], report["right"], report["parts"]["action_type"]) == (21, 20, 100)
    spotify = items_of(folder)["s_7f27a11115e596eb"]
    assert (spotify.steps[0].size, len(spotify.steps[0].actions)) == ((1212, 758), 2)


def test_public_sets_with_images_are_asked(run, model):
    model.behaviour.script = Oracle(items_of(public("osworld-g")))
    report = run("--dataset", public("osworld-g")).json
    assert (report["score"], report["graded"], report["ungraded"], report["space"]) == (100, 16, 10, "0-1000")
    assert all(call.request.match(r"answer <point>\[-1,-1\]</point>") for call in model.served)
    model.behaviour.script = Oracle(items_of(public("agentnetbench")))
    assert run("--dataset", public("agentnetbench"), name="b").json["right"] == 6


def test_screenspot_pro_has_chinese_instructions_and_the_others_say_so(clawprof):
    listed = clawprof("suite", "list", "cua", "--dataset", public("screenspot-pro"), "--instructions", "zh", "--json")
    assert "将选定的单元格更改为“文本”类型" in [task["name"] for task in listed.json["tasks"]]
    done = clawprof("suite", "list", "cua", "--dataset", public("screenspot"), "--instructions", "zh")
    assert (done.code, "no Chinese instructions" in done.err) == (2, True)


def test_osworlds_overlapping_categories_are_reported(grade, tmp_path):
    row = {"image_path": "a.png", "image_size": [9, 9], "instruction": "x", "box_type": "bbox"}
    (folder := tmp_path / "set").mkdir()
    (folder / "OSWorld-G.json").write_text(json.dumps([row | {"id": n, "box_coordinates": [0, 0, 2, 2]} for n in "ab"]))
    classes = {"classified": {"text_matching": [{"id": "a"}, {"id": "b"}], "layout_understanding": [{"id": "a"}]}}
    (folder / "classification_result.json").write_text(json.dumps(classes))
    tags = grade(folder, {"a": "(1,1)", "b": "(5,5)"}, "--space", "pixels").json["tags"]
    assert {name: part["score"] for name, part in tags.items()} == {"text_matching": 50, "layout_understanding": 100}


def _png_of(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"")


def _sparse(path):
    with path.open("wb") as file:
        file.truncate(60 << 20)


BAD_IMAGES = [
    ("b.png", lambda path: None, "is missing"),
    ("b.png", lambda path: path.write_text("version git-lfs"), "is corrupt"),
    ("b.png", lambda path: path.write_bytes(path.with_name("a.png").read_bytes()[:2000]), "is corrupt"),
    ("b.png", lambda path: path.write_bytes(_png_of(9000, 9000)), "is too large"),
    ("b.png", lambda path: path.write_bytes(_png_of(90_000, 90_000)), "is too large"),
    ("b.png", _sparse, "is too large"),
    ("b.png", lambda path: Image.new("RGB", (500, 500)).save(path), "is 500×500, and its labels are for 1920×1080"),
    ("b.png", lambda path: path.symlink_to("../private.png"), "outside the dataset"),
    ("../private.png", lambda path: None, "outside the dataset"),
    ("..\\private.png", lambda path: None, "outside the dataset"),
    ("{home}/private.png", lambda path: None, "outside the dataset"),
]


@pytest.mark.parametrize(("name", "make", "message"), BAD_IMAGES)
def test_a_bad_image_is_named_and_never_sent_and_the_rest_goes_on(run, model, tmp_path, name, make, message):
    folder = dataset(tmp_path / "set", grounding("good"), grounding("bad", image=name.format(home=tmp_path)))
    (tmp_path / "private.png").write_bytes((folder / "a.png").read_bytes())
    make(folder / name)
    model.behaviour.script = Oracle(items_of(folder))
    done = run("--dataset", folder)
    assert (done.code, done.json["score"], done.json["ungraded"], len(model.served)) == (0, 100, 1, 1)
    assert message in done.err
    assert message in (tmp_path / "r" / "report.html").read_text()


def test_a_dataset_without_any_image_is_refused(run, tmp_path):
    done = run("--dataset", dataset(tmp_path / "set", grounding(image="b.png")))
    assert (done.code, "b.png is missing" in done.err, (tmp_path / "r").exists()) == (2, True, False)


def test_images_as_people_have_them_are_read(run, model, tmp_path):
    names = {"jpeg": "jpeg.png", "half": "half.png", "windows": "sub\\a.png", "cached": "blob.png"}
    items = (grounding(name, image=image) for name, image in names.items())
    folder = dataset(tmp_path / "datasets--x" / "snapshots" / "1f", *items)
    for path in (folder / "sub" / "a.png", tmp_path / "datasets--x" / "blobs" / "9e"):
        path.parent.mkdir()
        Image.new("RGBA", (1920, 1080)).save(path, "PNG")
    (folder / "blob.png").symlink_to("../../blobs/9e")
    Image.new("RGB", (1920, 1080)).save(folder / "jpeg.png", "JPEG")
    Image.new("P", (960, 540)).save(folder / "half.png")
    model.behaviour.script = Oracle(items_of(folder), frame=lambda sent: sent)
    assert run("--dataset", folder, "--space", "pixels", "--parallel", 1).json["right"] == 4
    assert (
        model.served[0]
        .request.body["messages"][0]["content"][0]["image_url"]["url"]
        .startswith("data:image/jpeg;base64,/9j")
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"items": [grounding(), grounding()]}, "repeats the id g"),
        ({"items": [grounding(box=(9, 9, 1, 1))]}, "the item g is wrong (boxes.0: should be left, top"),
        ({"items": [grounding(boxes=[])]}, "grounding needs boxes"),
        ({"items": [grounding("../g")]}, "the item ../g is wrong (id"),
        ({"items": [trajectory("t", right("drag", boxes=CLICK["boxes"]))]}, "drag needs to"),
        ({"items": [trajectory("t", CLICK | {"click": 2})]}, "click is no key; clicks is"),
        ({"item": [grounding()]}, "holds no items"),
        ({"items": [7]}, "the item #1 is wrong (should be an object)"),
        ({"items": [grounding()], "schema_version": 2}, "Update clawprof"),
        ([{"instruction": "x", "bbox": [1, 2, 3]}], "bbox should be 4 numbers"),
        ({"items": []}, "holds no items"),
        ({"name": "something else"}, "holds no items"),
    ],
)
def test_a_wrong_label_is_refused_by_name(clawprof, tmp_path, content, message):
    (tmp_path / "set.json").write_text(json.dumps(content))
    done = clawprof("suite", "list", "cua", "--dataset", tmp_path / "set.json")
    assert (done.code, message in done.err) == (2, True), done.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"id": "g", "raw_response": "a"}\n{"id": "g", "raw_response": "b"}', "has a reply to g twice"),
        ('{"id": "g", "raw_response": "a"}\n{"id": "h", "response": "b"}', "row 2 lacks a usable `raw_response`"),
        ('{"id": "g", "raw_response": "a"}\n\n{"id" "h"}', "line 3"),
        ('{"id": "other", "raw_response": "a"}', "it has other, and the dataset has g"),
        ("", "empty"),
    ],
)
def test_wrong_replies_are_refused_and_leave_no_run(grade, tmp_path, text, message):
    (tmp_path / "said.jsonl").write_text(text)
    done = grade(dataset(tmp_path / "set", grounding()), tmp_path / "said.jsonl")
    assert (done.code, message in done.err, (tmp_path / "r").exists()) == (2, True, False), done.err


def test_a_missing_or_failed_reply_is_ungraded_and_an_empty_one_is_0(grade, tmp_path):
    items = *map(grounding, ("object", "empty", "failed", "missing")), trajectory("half", CLICK, CLICK)
    replies = {"object": {"action": "left_click", "coordinate": [500, 250]}, "empty": "", "failed": None}
    report = grade(dataset(tmp_path / "set", *items), replies | {"half": act("wait"), "surplus": "x"}).json
    assert (report["score"], report["graded"], report["ungraded"], report["unreadable"]) == (50, 2, 3, 1)


def test_replies_are_read_as_a_list_a_log_and_from_windows(grade, tmp_path):
    rows = [{"id": name, "raw_response": "<point>[500，250]</point>"} for name in "ab"]
    lines = replies_file(tmp_path / "lines", rows).read_text().replace("\n", "\r\n\r\n")
    forms = [json.dumps(rows, indent=1).encode(), json.dumps({"details": rows}).encode(), lines.encode("utf-16")]
    forms.append(f"// Exported today.\n{lines}".encode())
    folder = dataset(tmp_path / "set", grounding("a"), grounding("b"))
    for number, data in enumerate([*forms, lines.encode("utf-8-sig"), lines.encode("gb18030")]):
        (tmp_path / "said").write_bytes(data)
        assert grade(folder, tmp_path / "said", name=f"r{number}").json["right"] == 2


def test_corners_are_not_read_as_a_size(grade, tmp_path):
    rows = [*map(json.loads, public("replies/mai-ui-8b_screenspot-pro.jsonl").read_bytes().splitlines()[::10])]
    hits = sum(row["correctness"] == "correct" for row in rows)
    bare = [{k: v for k, v in row.items() if k not in ("ui_type", "group")} for row in rows]
    (tmp_path / "log.json").write_text(json.dumps({"details": bare}))
    assert grade(None, tmp_path / "log.json", "--space", "0-1000").json["right"] == hits > 80
    done = grade(None, [row | {"data_type": "icon"} for row in bare], "--space", "0-1000", name="b")
    assert (done.code, "boxes reach past their screenshot" in done.err) == (2, True)


def test_a_whole_message_is_read(grade, tmp_path):
    click = {"action": "left_click", "coordinate": [500, 250]}
    replies = {
        "a": {"role": "assistant", "content": [{"type": "tool_use", "name": "computer", "input": click}]},
        "b": {"role": "assistant", "tool_calls": [{"function": {"name": "computer", "arguments": json.dumps(click)}}]},
        "c": {"choices": [{"message": {"content": "<point>[500,250]</point>"}}]},
    }
    assert grade(dataset(tmp_path / "set", *map(grounding, replies)), replies).json["right"] == 3


def test_a_declared_space_is_not_overridden_by_a_preset(grade, clawprof, tmp_path):
    folder = dataset(tmp_path / "set", grounding())
    assert grade(folder, {"g": "[960,270]"}, "--model", "claude-x", "--space", "pixels", name="a").json["score"] == 100
    grade(folder, {"g": '{"point": [500,250]}'})
    again = (clawprof("suite", "grade", "cua", tmp_path / "r", "--space", s, "--json") for s in ("gemini", "either"))
    assert [done.json["score"] for done in again] == [0, 100]


def test_an_unknown_size_is_asked_for(grade):
    done = grade(public("screenspot"), {"screenspot_web_0": "(1,1)"}, "--space", "0-1000")
    assert (done.code, "`img_size`" in done.err) == (2, True)


def test_a_run_is_graded_again_by_mended_labels_but_not_by_other_questions(grade, clawprof, tmp_path):
    folder = dataset(tmp_path / "set", grounding())
    assert grade(folder, {"g": "(10,10)"}).json["score"] == 0
    dataset(folder, grounding(box=(0, 0, 50, 50)))
    assert clawprof("suite", "grade", "cua", tmp_path / "r", "--json").json["score"] == 0
    assert clawprof("suite", "grade", "cua", tmp_path / "r", "--dataset", folder, "--json").json["score"] == 100
    dataset(folder, grounding(instruction="Something else"))
    assert clawprof("suite", "grade", "cua", tmp_path / "r", "--dataset", folder).code == 2
