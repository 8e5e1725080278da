"""Right answers with a remark or in a loose spelling, and the hedges that resemble them."""

from datetime import date

import pytest
from taskkit import Work, length, mentions, same


@pytest.mark.parametrize(
    ("wanted", "right", "wrong"),
    [
        ("赵若衡", "赵若衡（库管）", "赵若衡（或钱知遥）"),
        (3, "3 辆（每辆 33 座）", "3（4）"),
        (2380, "140×20×0.85=2380", "2380×2=4760"),
        (3.5, "三天半", "3天"),
        (0.5, "半天", "一天半"),
        (date(2026, 3, 15), "3.15", "3.15万"),
        ({"甲", "乙"}, "甲（家属，吃素）和乙", "甲和乙和丙"),
        ("https://a.example/1", "[官网](https://a.example/1#top)", "https://a.example/1 https://a.example/2"),
    ],
)
def test_a_loose_spelling_is_accepted_and_its_wrong_twin_is_not(wanted, right, wrong):
    assert same(right, wanted)
    assert not same(wrong, wanted)


@pytest.mark.parametrize("text", ["容量480，119元", "到手……119", "①119元"])
def test_punctuation_does_not_hide_a_number_in_prose(text):
    assert mentions(text, 119)


def test_an_emoji_is_one_character():
    assert length("好☕\ufe0f👩\u200d💻") == 3


def test_a_header_may_give_its_unit_after_a_slash(tmp_path):
    (tmp_path / "a.csv").write_text("姓名,金额/元\n甲,3\n")
    assert [row["金额"] for row in Work(tmp_path).table("a.csv", "金额")] == ["3"]
