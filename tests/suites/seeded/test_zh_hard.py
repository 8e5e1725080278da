"""The hard tier of the Chinese suite, and the script that calibrates it."""

from collections import Counter

from benchmarks import zh_calibration


def test_the_hard_tier_has_tasks_of_its_own_in_every_category(clawprof):
    tasks = clawprof("suite", "list", "zh", "--variant", "hard", "--json").json["tasks"]
    counts = Counter(task["category"] for task in tasks)
    assert len(tasks) >= 20
    assert len(counts) == 5 and min(counts.values()) >= 3
    assert {task["difficulty"] for task in tasks} == {"hard"}
    default = clawprof("suite", "list", "zh", "--json").json["tasks"]
    assert not {task["id"] for task in tasks} & {task["id"] for task in default}


def test_suite_check_proves_every_grader_of_the_hard_tier(clawprof):
    done = clawprof("suite", "check", "zh", "--variant", "hard", "--seeds", 1, "--json")
    assert {task["id"]: task["failures"] for task in done.json["tasks"] if not task["passed"]} == {}
    assert done.code == 0


def test_a_round_hands_out_turns_and_pages_and_grades_the_work(tmp_path, capsys):
    folder = tmp_path / "round"
    zh_calibration.export(folder, 1, "hard", ["memory_trip_ledger", "research_fire_count"])
    chat, web = (folder / ".private" / f"{name}.json" for name in ("memory_trip_ledger", "research_fire_count"))
    first, pause, second = (zh_calibration.serve(chat, "next", "") for _ in range(3))
    assert "自驾游" in first and "conversation is over" in pause and "今天在" in second
    address = zh_calibration.serve(web, "search", "住宅小区名录").splitlines()[1]
    assert "俗称" in zh_calibration.serve(web, "fetch", address)
    assert zh_calibration.serve(web, "fetch", "https://nowhere.example/") == "404 Not found"

    zh_calibration.grade(folder, [])
    printed = capsys.readouterr().out
    assert "expected: " in printed and "Score: 0.0 over 2 tasks, seed 1" in printed
