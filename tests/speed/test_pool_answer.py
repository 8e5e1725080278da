import pytest

from profiler.speed.pool_answer import has_right_answer

WORK_EN = "A fills 1/6 an hour, B 1/8, and C drains 1/12. Net: 4/24 + 3/24 - 2/24 = 5/24 per hour.\n"
WORK_ZH = "甲管每小时注入1/6，乙管1/8，丙管每小时放掉1/12。每小时净增 4/24+3/24-2/24=5/24。\n"
RIGHT = [
    "24/5",
    "It takes 24 / 5 hours.",
    "２４／５小时",
    "需要4.8小时。",
    "4.80 h",
    "about 4.8.",
    "4,8 hours",
    r"$\frac{24}{5}$",
    r"\boxed{\dfrac{24}{5}\text{ 小时}}",
    r"\frac{24}5",
    r"4\frac{4}{5}",
    r"\[ t = \frac{1}{5/24} = \frac{24}{5} \text{ hours} \]",
    "4小时48分钟",
    "4 hours and 48 minutes",
    "4h48m",
    "4又4/5小时",
    "4⅘",
    "五分之二十四",
    "四又五分之四小时",
    "四点八小时",
    "四小时四十八分",
    "twenty-four fifths of an hour",
    "288 minutes",
    "**最终答案：** 24/5 小时\n\n希望这个答案对你有帮助！",
    "答案是 24/5 小时。验证答案：24/5 × 5/24 = 1",
    "答：24/5 小时（即 4.8 小时，4 小时 48 分）后水满。",
    "所以需要 24/5 小时，约 5 小时。",
    "不是 4 小时，而是 24/5 小时。",
    "因此 24/5 小时后水满，比只开甲管快 1.2 小时。",
    "The answer is 24/5 hours. To check the answer: 0.8 + 0.6 - 0.4 = 1.",
    "So t = 24/5 hours. This answer is correct, because 5/24 x t = 1.",
    "Final answer: 24/5 hours, not 4 hours.",
    "## Answer\n\n**24/5 hours** (4 h 48 min)",
    "The pool is full after 24/5 hours, or about 5 hours.",
    "It takes 24/5 hours. Without the drain it would take 24/7 hours.",
    "Time = 1 ÷ (5/24) = 24/5 = 4.8 hours.\n\nCheck: 4.8/6 + 4.8/8 - 4.8/12 = 1 ✓",
    "The answer is 5 hours. Wait, that is wrong. Final answer: 24/5 hours.",
    "Answer: the pool, which gains 5/24 each hour, is full in 24/5 hours.",
]
WRONG = [
    "5/24",
    "124/5",
    "24/55",
    "14.8",
    "4.85",
    "24/7 hours",
    "4小时8分",
    "1/24/5",
    "4.8 minutes",
    "1 ÷ 5/24 = 24/5，最终答案：5 小时",
    "Final answer: 4 hours, not 4.8",
    "答案是 4 小时，而不是 24/5 小时。",
    "One might get 24/5 hours, but the pool is full after 8/3 hours.",
    "The answer is not 24/5 hours.",
    "24/5 hours is wrong. It takes 3 hours.",
    "It is either 24/5 hours or 24/7 hours.",
    "最终答案：5/24 小时",
    r"\boxed{\frac{5}{24}}",
    "I cannot solve this.",
    "",
]


@pytest.mark.parametrize("work", ["", WORK_EN, WORK_ZH])
def test_right_answers(work):
    assert [text for text in RIGHT if not has_right_answer(work + text)] == []


@pytest.mark.parametrize("work", ["", WORK_EN, WORK_ZH])
def test_wrong_answers(work):
    assert [text for text in WRONG if has_right_answer(work + text)] == []
