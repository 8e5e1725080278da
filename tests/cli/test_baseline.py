import json
from pathlib import Path

from tests.support.samples import HAND_WRITTEN, MEASURED, ROOT, hand_written, measured, write

EXAMPLE = ROOT / "baselines" / "example-simulated-2026.9.6.json"


def test_save_list_show_remove(clawprof, tmp_path):
    write("bench/metrics.json", measured())
    saved = Path(clawprof("baseline", "save", "升级前", "--json").json["path"])
    assert (saved, saved.read_bytes()) == (tmp_path / "bench/baselines/升级前.json", EXAMPLE.read_bytes())
    assert [entry["name"] for entry in clawprof("baseline", "list", "--json").json["baselines"]] == ["升级前"]
    assert "simulated model" in clawprof("baseline", "list").out
    assert clawprof("baseline", "show", "升级前", "--json").json["metrics"] == json.loads(EXAMPLE.read_bytes())
    assert str(saved) in clawprof("baseline", "remove", "升级前").out
    assert not saved.exists()


def test_saving_over_a_baseline_needs_force(clawprof):
    path = write("bench/baselines/default.json", hand_written())
    for command in (["baseline", "save", "default", MEASURED], ["score", MEASURED, "--save", "default"]):
        done = clawprof(*command)
        assert (done.code, "--force" in done.err, json.loads(path.read_bytes())) == (2, True, hand_written())
    assert clawprof("baseline", "save", "default", MEASURED, "--force").code == 0
    assert path.read_bytes() == EXAMPLE.read_bytes()


def test_which_folder_is_used(clawprof, tmp_path, monkeypatch):
    def saved_in(name):
        return Path(clawprof("baseline", "save", name, HAND_WRITTEN, "--json").json["path"]).parent.relative_to(
            tmp_path
        )

    assert saved_in("first") == Path("bench/baselines")
    Path("baselines").mkdir()
    assert saved_in("second") == Path("baselines")
    clawprof("skill", "install", "--baselines", "team repo")
    assert saved_in("third") == Path("team repo")
    monkeypatch.setenv("CLAWPROF_BASELINES", "~/named")
    assert saved_in("fourth") == Path("named")
    assert [clawprof("baseline", "show", name).code for name in ("first", "second", "fourth")] == [0, 2, 0]


def test_a_misspelt_name_gets_the_nearest(clawprof):
    write("bench/baselines/minimal.json", hand_written())
    assert "'minimal'?" in clawprof("score", MEASURED, "--compare", "minmal").err


def test_a_damaged_baseline_does_not_hide_the_others(clawprof):
    write("bench/baselines/bad.json", "{")
    write("bench/baselines/good.json", hand_written())
    bad, good = clawprof("baseline", "list", "--json").json["baselines"]
    assert ("bad.json" in bad["error"], good["score"]) == (True, 256.4)
