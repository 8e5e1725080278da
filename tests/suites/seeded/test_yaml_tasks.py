from pathlib import Path

import pytest
from taskkit import Work
from taskkit._declared import build_case

from profiler.suites.seeded import yaml_task
from tests.support.samples import write


def check(expect, reply="", tools=(), more="", **files):
    case = build_case(
        yaml_task.read(write("t/a.yaml", f"prompt: Is it Paris or Rome?\nexpect: {expect}\n{more}")).declaration
    )
    for name, text in (case.files | files).items():
        write(Path("work", name), text if isinstance(text, str) else text.decode())
    return [bool(mark) for mark in case.check(Work(Path("work"), reply, tools)).values()]


@pytest.mark.parametrize(
    ("expect", "right", "wrong"),
    [
        ("Paris", "It is **paris**.", "A Parisian thinks so."),
        ("Paris", "ＰＡＲＩＳ", "Is it Paris or Rome?"),
        ("no", "No, it is not.", "I know."),
        ("北京", "首都是北京。", "南京"),
        ("C++", "Use c++.", "Use C."),
        ("4", "2 + 2 = 4.0", "14, or 4.5"),
        ("1", "- one: 1", "1. I cannot say"),
        ("1,200", "一千二百元", "-1200"),
        ("可行", "这个方案可行。", "这个方案不可行。"),
        ("Paris", "Not Rome, but Paris.", "It isn't Paris."),
        ("A", "The answer is (A), not B.", "B. A whale is a mammal."),
        ("A", "a", "I think it is B."),
        ("{contains: '42'}", "It is 42.", "42.7, 1.42 or 42,000"),
        ("'3.10'", "Python 3.10", "Python 3.1"),
        ("30", "thirty", "at 14:30 on 2026-03-30"),
        ("1", "答案是一。", "这是一座古城"),
        ("1", "Just one.", "That is one way, or twenty-one."),
        ("1200000", "about 1.2 million", "1.2 billion"),
        ("14:30", "at 2:30 PM", "at 2:30 AM"),
        ("2026-03-05", "on March 5th, 2026", "on 5 March 2025, or May 3"),
        ("15%", "15 %", "115%"),
        ("don't", "I don\u2019t.", "I do."),
        ("{equals: Paris}", "Paris.", "Paris?"),
        ("007", "Agent 007", "7"),
        ("{number: 3.14, tolerance: 0.01}", "about 3.1416", "3.16"),
        ("{number: -200, tolerance: 5%}", "−209", "-211 or 200"),
        ("{pattern: '^\\d{3}-[A-Z]$'}", "Here:\n123-B", "123-b"),
        ("{not_contains: sorry}", "Here it is.", "Sorry!"),
        ("{not_contains: sorry}", "Here it is.", ""),
        ("{equals: all done}", " All  done\n", "all done now"),
    ],
)
def test_a_check_on_the_reply(expect, right, wrong):
    assert (check(expect, right), check(expect, wrong)) == ([True], [False])


@pytest.mark.parametrize(
    ("expect", "shown"),
    [
        ("{file: given, contains: text}", ("text", "(the file was not changed)")),
        ("{file: absent}", ("absent", "(the file is missing or empty)")),
        ("{not_contains: sorry}", ("anything without: sorry", "Sorry, 5 or 1.50.")),
        ("7", ("7", ["5", "1.5"])),
    ],
)
def test_a_failed_check_says_why(expect, shown):
    task = yaml_task.read(write("t/a.yaml", f"prompt: Go.\nfiles: {{given: text}}\nexpect: {expect}"))
    (mark,) = (
        build_case(task.declaration).check(Work(write("w/given", "text").parent, "Sorry, 5 or 1.50.", ())).values()
    )
    assert (mark.expected, mark.found) == shown


def test_the_start_of_an_id_names_a_task_where_it_fits_only_one(clawprof):
    for name in ("t_1_a", "t_10_a", "t_10_b"):
        write(f"t/{name}.yaml", "prompt: a\nexpect: b")
    assert [task["id"] for task in clawprof("suite", "list", "t", "--task", "t_1,t_1_a", "--json").json["tasks"]] == [
        "t_1_a"
    ]
    assert clawprof("suite", "list", "t", "--task", "t_10").code == 2


def test_checks_on_files_and_tools():
    expect = "[{file: out, contains: [a, b], number: 2}, {file: made}, {file: given}, {tool: exec}, {tool: read}]"
    marks = check(expect, "b", ("exec",), "files: {given: text}", out="a 2", made="x")
    assert marks == [True, False, True, True, False, True, False]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("prompt: a\nexpct: b", 2, "Did you mean expect?"),
        ("# A note.\nprompt: a", 2, "no `expect:`"),
        ("prompt：a\nexpect：b", 1, "plain colon"),
        ("prompt: a\nexpect:", 2, "expect needs a text"),
        ("prompt: a\nexpect:\n  - contains: x\n  - contain: y", 4, "Did you mean contains?"),
        ("prompt: a\nexpect:\n  contains: x\n  contains: y", 4, "given twice"),
        ("prompt: a\nexpect:\n  pattern: '('", 3, "not a regular expression"),
        ("prompt: a\nexpect:\n  number: many", 3, "needs a number"),
        ("prompt: a\nexpect:\n  contains: x\n  tolerance: 1", 4, "`number:`"),
        ("prompt: a\nexpect:\n  file: ../x", 3, "outside"),
        ("prompt: a\nexpect: b\nfiles: [absent.csv]", 3, "absent.csv"),
        ("prompt: a\nexpect: b\ndifficulty: brutal", 3, "'hard'"),
        ("prompt: a\nexpect: b\ntimeout_s: 0", 3, "greater than 0"),
        ("expect: b\nprompt: Answer this: what?", 2, "not valid YAML"),
        ("prompt: Which is issue #3?\nexpect: b", 1, "as a comment"),
        ("prompt: a\nexpect:\n  - contains：北京", 3, "`contains: …`"),
        ("prompt: a\nexpect:\n  - contains:Paris", 3, "`contains: …`"),
        ("prompt: a\nexpect: {number: 1,200}", 2, "comma needs quotes"),
        ("- prompt: a\n  expect: b", 1, "a file of its own"),
        ("", 1, "`prompt: …`"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_spares_the_other_tasks(clawprof, text, line, words):
    write("t/bad.yaml", text), write("t/good.yml", "prompt: a\nexpect: b")
    bad, good = clawprof("suite", "list", "t", "--json").json["tasks"]
    assert (f"line {line}" in bad["problem"], words in bad["problem"], good["problem"]) == (True, True, None), bad


def test_check_needs_no_solutions_and_finds_checks_that_contradict_each_other(clawprof):
    write("t/_data/in.csv", "a,1"), write("t/two.yaml", "prompt: Say done.\nexpect: done")
    write(
        "t/file.yaml",
        "prompt: Sum it.\nfiles: [_data/in.csv]\nexpect: [{file: o.txt, number: 1.50}, {tool: exec}, {rubric: Brief}]",
    )
    write("t/never.yaml", "prompt: Hm.\nexpect: {contains: good day, not_contains: day}")
    done = clawprof("suite", "check", "t", "--seeds", 1, "--json")
    assert {task["id"]: task["passed"] for task in done.json["tasks"]} == {"file": True, "never": False, "two": True}
    assert [task["grading"] for task in clawprof("suite", "list", "t", "--json").json["tasks"]] == [
        "hybrid",
        *["automated"] * 2,
    ]


def test_beside_python_tasks_other_yaml_stays_data_and_one_id_is_one_task(clawprof):
    write("t/a.py", ""), write("t/rates.yaml", "usd: 7"), write("t/b.yaml", "prompt: a\nexpect: b")
    assert [task["id"] for task in clawprof("suite", "list", "t", "--json").json["tasks"]] == ["a", "b"]
    write("t/a.yaml", "prompt: a\nexpect: b")
    assert "would be the same task" in clawprof("suite", "list", "t").err
