import pytest

from profiler.suites.agent.judge_replies import read


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ('{"scores": {"a": 1, "b": 0}, "total": 0.7, "notes": "x"}', 0.7),
        ('{"score":0.92,"justification":"x"}', 0.92),
        ('{"criteria_scores": {"a": {"score": 1}, "b": {"weighted_score": "0.5"}}}', 0.75),
        ('{"criterion_scores": [{"name": "a", "value": 0.2}, 0.4]}', 0.3),
        ('{"Criterion1": 1, "criterion2": 0.5}', 0.75),
        *((f'{{"{key}": "0.6"}}', 0.6) for key in ("overall_score", "completionScore", "total_score", "overall")),
        ('{"overall": {"score": 0.4}}', 0.4),
        ('{"scores": [0.5, 0.7]}', 0.6),
        ('{"scores": {"a": 0.9, "b": 0.7}, "total": 1.6}', 0.8),
        ('{"total": true, "score": 0.3}', 0.3),
        ('Here:\n```json\n{"total": 0.5}\n```\nThanks.', 0.5),
        ('{"scores": {"a": 0.1}} then {"scores": {"a": 0.9}} and {"total": 0.2}', 0.9),
        ('My view. {"total": 0.5, "notes": "a } brace"}', 0.5),
        ('<think>{"scores": {"a": 1}}</think>{"total": 0}', 0),
        ("Good work.\n\n**Final score:** 0.85", 0.85),
        ("Total: 1.0", 1),
    ],
)
def test_thread_6_each_shape_of_reply_gives_its_score(reply, score):
    assert read(reply).score == pytest.approx(score)


@pytest.mark.parametrize("reply", ['{"score":85}', '{"total": -1}', '{"total": NaN}', '{"scores": {"a": 4, "b": 5}}'])
def test_a_score_outside_the_range_is_none(reply):
    assert (read(reply).score, read(reply).problem) == (None, "out_of_range")


@pytest.mark.parametrize(
    "reply",
    [
        *("", "Well done.", "Total: 8/10", "Total: 1.0/10", "Overall 0.5%", '{"total": true}', "[0.5]"),
        '{"scores": {"a": {"score": 0.9}, "b": {"sco',
        '{"scores": {"a": {"score": 0.9}, "note": "cut in the mid',
        '{"scores":{"a":{"score":0,"why":"it said "done" only"},"b":{"score":1}},"total":0.5}',
        '{"a":' * 50_000,
    ],
    ids=lambda reply: reply[:30],
)
def test_a_reply_without_a_score_is_none_and_never_zero(reply):
    assert (read(reply).score, read(reply).problem) == (None, "judge_unreadable")
