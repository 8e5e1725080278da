"""The PNG cards, and how they and a report reach a chat."""

import io
import os
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from profiler.openclaw import media
from profiler.render import fonts, png
from profiler.render.report import Card, Figure, Styled
from profiler.render.text import Translator
from profiler.usage.report import history_report, turn_report
from tests.support import board_inputs
from tests.support.samples import HAND_WRITTEN, MEASURED, TESTS, measured, write
from tests.support.usage_samples import asking, chat, indexed, reply, result, user


@pytest.fixture(autouse=True)
def own_temp_root(tmp_path, monkeypatch):
    monkeypatch.setattr(media, "_PREFERRED", tmp_path / "openclaw")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


@pytest.fixture
def drawn(monkeypatch):
    """Each piece of text that is drawn, with its box."""
    pieces, draw_text = [], ImageDraw.ImageDraw.text

    def record(draw, place, text, colour, font, anchor, **more):
        pieces.append((text, draw.textbbox(place, text, font, anchor)))
        draw_text(draw, place, text, colour, font, anchor, **more)

    monkeypatch.setattr(ImageDraw.ImageDraw, "text", record)
    return pieces


@pytest.fixture
def without_fonts(monkeypatch):
    monkeypatch.setattr(fonts, "_CANDIDATES", ())
    fonts.load_font.cache_clear()
    yield
    fonts.load_font.cache_clear()


def words(drawn):
    return " ".join(text for text, _ in drawn)


@pytest.mark.parametrize(("language", "expected"), [("en", "Worse than the baseline"), ("zh", "比基线差")])
def test_a_benchmarks_card_has_the_verdict_and_nothing_that_the_user_named(clawprof, drawn, language, expected):
    content = measured(gen_tok_s=20)
    content["model"]["name"] = "custom-alice-example//home/alice/qwen.gguf"
    content["context"]["parts"].append({"kind": "file", "name": "alice.md", "tokens": 9000})
    baseline = shutil.copy(MEASURED, "alice.json")
    done = clawprof(
        "score", write("m.json", content), "--compare", baseline, "--card", "--json", "--lang", language
    ).json
    assert "alice.md" in done["findings"][0]["text"]
    assert [part in words(drawn) for part in (f"{done['score']:.1f}", expected, "custom/qwen.gguf")] == [True] * 3
    assert done["findings"][0]["title"] in words(drawn)
    assert ("alice" in words(drawn), Image.open(done["card_file"]).width) == (False, 780)


def test_the_cards_of_real_use_name_no_tool_agent_or_session(drawn):
    slow = [
        user(400_000),
        asking(400_100, 400_600, "alice_bank"),
        result(420_000, "alice_bank", toolCallId="alice_bank"),
    ]
    with indexed() as use:
        use.add([*chat(usd=0.1), *slow, reply(420_100, 421_000, usd=0.5)], key="agent:alice:main")
        reports = history_report.build_report(use.view()), turn_report.build_report(use.turn())
        for report in reports:
            png.render_card(report.card, Translator("en"))
    assert "alice_bank" in reports[1].header.headline
    assert [part in words(drawn) for part in ("$3.50", "21.0 s", "Main cause: Tools", "alice")] == [True] * 3 + [False]


@pytest.mark.parametrize("suite", ["pinchbench", "zh", "cua"])
def test_a_suite_and_a_board_have_cards(clawprof, drawn, suite):
    folder = shutil.copytree(TESTS / "released" / "1.0.0" / "runs" / suite, suite)
    score = clawprof("suite", "report", Path(folder).absolute(), "--card", "--json").json["score"]
    assert f"{score:.1f} / 100" in words(drawn)
    drawn.clear()
    assert Path(clawprof("board", folder, "--card", "--json").json["card_file"]).is_file()
    assert f"{score:.1f}" in words(drawn)


@pytest.mark.parametrize(
    ("suite", "dataset", "title"),
    [("zh", "hard", "Chinese suite · hard tier"), ("zh", "Zelda", "another dataset"), ("Zelda", None, "Own tasks")],
)
def test_a_card_names_a_hard_tier_and_no_folder_of_the_users(clawprof, drawn, suite, dataset, title):
    folder = board_inputs.run("runs/r", suite=suite, dataset=dataset)
    for command in (("board", "runs"), ("suite", "report", folder.path)):
        drawn.clear()
        assert clawprof(*command, "--card").code == 0
        text = " ".join(piece for piece, _ in drawn)
        assert (title in text, "Zelda" in text) == (True, False)


def test_long_and_foreign_text_stays_on_the_card_and_nothing_overlaps(drawn):
    long = "W长\U0001f600" * 400
    card = Card(long, long, "S+", ["badge"] * 9, [long], [Styled(long)], [Figure(long, long, long)] * 3, long)
    image = Image.open(io.BytesIO(png.render_card(lambda _: card, Translator("en"))))
    boxes = [box for _, box in drawn]
    assert all(box[0] >= 0 and box[2] <= image.width and box[3] <= image.height for box in boxes)
    overlaps = [(a, b) for a in boxes for b in boxes if a < b and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]]
    assert overlaps == []


def test_without_any_font_a_chinese_card_is_drawn_in_english(clawprof, drawn, without_fonts):
    clawprof("score", MEASURED, "--compare", HAND_WRITTEN, "--card", "--lang", "zh")
    assert ("Generation speed" in words(drawn), "?" in words(drawn)) == (True, False)
    assert all(map(fonts.can_draw, words(drawn)))


def test_an_agent_is_given_the_line_that_attaches_the_card_and_the_report(clawprof, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_SHELL", "exec")
    old = write(tmp_path / "openclaw/clawprof/card-old.png", "")
    os.utime(old, (0, 0))
    card = clawprof("score", MEASURED, "--card", "--out", "r.html").out.splitlines()[-1].removeprefix("MEDIA:")
    page = clawprof("attach", "r.html").out.strip().removeprefix("MEDIA:")
    assert (Image.open(card).format, Path(page).read_bytes()) == ("PNG", Path("r.html").read_bytes())
    assert {(path.parent, path.stat().st_mode & 0o777) for path in map(Path, (card, page))} == {(old.parent, 0o600)}
    assert not old.exists()


def test_an_attached_board_has_no_link_to_a_file_that_stays_behind(clawprof):
    for name in ("first", "second"):
        board_inputs.run(f"r/{name}", model=f'<a href="{name}">x</a>').page_file.write_text("")
    clawprof("board", "r", "--out", "b.html")
    kept, sent = (
        Path(path).read_text() for path in ("b.html", clawprof("attach", "b.html").out.strip().removeprefix("MEDIA:"))
    )
    assert ('href="r/first/' in kept, re.findall(r'<a [^>]*href="[^#]', sent)) == (True, [])
    assert re.sub("</?a\\b[^>]*>", "", sent) == re.sub("</?a\\b[^>]*>", "", kept)


def test_only_a_report_is_attached(clawprof):
    done = clawprof("attach", write("keys.html", "<!doctype html><p>secret</p>"))
    assert (done.code, done.out, "not a report" in done.err) == (2, "", True)


def test_a_temporary_folder_that_others_can_write_is_passed_over_as_openclaw_does(tmp_path):
    (tmp_path / "openclaw").mkdir()
    (tmp_path / "openclaw").chmod(0o777)
    assert media.stage(b"", "card.png").parents[1] == tmp_path / f"openclaw-{os.getuid()}"
