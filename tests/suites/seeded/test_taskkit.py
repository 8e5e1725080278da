"""What graders accept, and what they must not."""

from datetime import date, time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from taskkit import Work, mentions, same

DAY = date(2026, 3, 5)


@pytest.mark.parametrize(
    ("wanted", "spellings"),
    [
        (
            12000,
            [
                12000.0,
                "12,000",
                "１２，０００",
                "¥12,000.00元",
                "1.2万",
                "1.2 萬元",
                "一万二",
                "壹万贰仟",
                "1万2千",
                "12000元（1.2万）",
                [12000],
            ],
        ),
        (-3.5, ["-3.5", "－３．５", "负3.5天"]),
        (2, ["两辆", "2 辆"]),
        (42.5, ["42.5%"]),
        (
            DAY,
            [
                "2026-03-05",
                "2026/3/5",
                "2026.3.5",
                20260305,
                "2026年3月5日（周四）",
                "二〇二六年三月五日",
                "3月5号",
                "２０２６年０３月０５日",
                "2026-03-05T00:00:00",
            ],
        ),
        (time(14, 30), ["14:30", "１４：３０", "14:30:00", "下午2点半", "下午两点三十分", "14时30分", "下午 2:30"]),
        (True, [True, "是", "Yes"]),
        ("澄岚（华东）实业", ["澄嵐(華東)實業", " 澄岚（华东）实业。"]),
        ("https://a.example/x/1", ["http://a.example/x/1/"]),
        ({"甲", "乙"}, [["乙", "甲"], "甲、乙", "乙，甲"]),
        ({"数": [1, 2]}, [{"數": ["一", 2]}]),
    ],
)
def test_honest_spellings_are_accepted(wanted, spellings):
    assert [one for one in spellings if not same(one, wanted)] == []


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        (
            12000,
            [
                12000.01,
                "1.2",
                "120000",
                "-12000",
                "12000或13000",
                "",
                None,
                [12000, 1],
                {"a": 12000},
                float("nan"),
                10**400,
            ],
        ),
        (1, [True, "不知道"]),
        (0, ["", None, False]),
        (DAY, ["2025-03-05", "2026-05-03", "3月15日", "13月5日", "3月5日或3月6日"]),
        (time(14, 30), ["2:30", "下午2点"]),
        (False, ["", None]),
        ("赵若衡", ["赵若衡、钱知遥", "若衡", ""]),
        ({"甲", "乙"}, [["甲"], ["甲", "乙", "丙"], ["甲", "甲"]]),
        (["甲", "乙"], [["乙", "甲"]]),
    ],
)
def test_wrong_values_and_hedges_are_not(wanted, others):
    assert [one for one in others if same(one, wanted)] == []


def test_prose_is_searched_for_whole_values():
    text = "預算１２．５萬元，容量480ml，3月15日下午三点前交。"
    assert all(mentions(text, wanted) for wanted in (125_000, 480, date(2026, 3, 15), time(15), "预算", (1, 480)))
    assert not any(mentions(text, wanted) for wanted in (48, 80, 5000, DAY, time(3), "决算"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("text", ['{"金额": 5,}', "结果：\r\n```json\r\n｛“金額”：５｝\r\n```"])
def test_json_as_it_is_really_saved(tmp_path, encoding, text):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert (Work(tmp_path).json("a")["金额"], Work(tmp_path).json("a")["别的"]) == (5, None)


@pytest.mark.parametrize(
    "text",
    [
        '对账单\n姓名,金额\n甲,"1,200"\n\n',
        "金額\t姓名\n1200\t甲",
        "金额：见下\n\n| **姓名** | 金额（元） |\n|:-|-:|\n| 甲 | 1,200 |\n\n完",
    ],
)
def test_tables(tmp_path, text):
    (tmp_path / "a").write_text(text)
    (row,) = Work(tmp_path).table("a", "金额")
    assert (row["姓名"], same(row["金额"], 1200)) == ("甲", True)


PIECES = st.sampled_from([*'{}[]":,|\n-./0123456789十万亿点年月日时零两a\0', "金额", "99", "２"])


@given(st.binary(max_size=60) | st.lists(PIECES, max_size=30).map(lambda pieces: "".join(pieces).encode()))
def test_no_bytes_crash_a_check(tmp_path_factory, data):
    work = Work(tmp_path_factory.getbasetemp())
    (work.folder / "any").write_bytes(data)
    for given_ in (work.text("any"), work.json("any"), work.json("any")["a"], work.table("any", "金额")):
        for wanted in (7.25, DAY, time(9), True, "词", {"词"}, {"a": 1}):
            assert same(given_, wanted) in (True, False)
    assert all(mentions(work.text("any"), wanted) in (True, False) for wanted in (7.25, DAY, time(9), "词"))


@pytest.mark.parametrize(
    ("written", "right", "wrong"),
    [
        ("RMB1,200", 1200, 200),
        ("3千万", 30_000_000, 3000),
        ("2百万元", 2_000_000, 2),
        ("2:30 PM", time(14, 30), time(2, 30)),
        ("中午1点", time(13), time(1)),
        ("2025/3/5", date(2025, 3, 5), DAY),
    ],
)
def test_a_value_is_not_read_in_part(written, right, wrong):
    assert [read(written, value) for read in (same, mentions) for value in (right, wrong)] == [True, False] * 2
    assert not same("3/5/2025", DAY)


@pytest.mark.parametrize("text", ["备注,金额\n改单，加单,3", "金额\n3", "列有 姓名, 金额\n姓名,金额\n甲,3"])
def test_a_table_is_not_cut_in_the_wrong_place(tmp_path, text):
    (tmp_path / "a").write_text(text)
    assert [row["金额"] for row in Work(tmp_path).table("a", "金额")] == ["3"]


def test_keys_that_differ_only_in_brackets_stay_apart(tmp_path):
    (tmp_path / "a").write_text('{"金额（含税）": 113, "金额（不含税）": 100, "明细": [{"數量": 2}]}')
    found = Work(tmp_path).json("a")
    assert (found["金额(不含税)"], found["明细"][0]["数量"]) == (100, 2)


def test_one_line_of_chinese_in_utf_16_is_read(tmp_path):
    (tmp_path / "a.txt").write_bytes("汛期各村注意安全".encode("utf-16"))
    assert Work(tmp_path, "", ()).text("a.txt") == "汛期各村注意安全"
