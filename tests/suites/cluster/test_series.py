"""Several models in one command."""

import pytest

from profiler.simulator.chat import Reply
from tests.suites.cua.test_vision_worker import HIT, changed

MODELS = "--model", "local/good", "--model", "local/bad"


@pytest.fixture(autouse=True)
def two_models(model, tmp_path):
    priced = [{"id": name, "cost": {"input": 2, "output": 10}} for name in ("good", "bad", "Good")]
    changed(tmp_path, lambda _, provider: provider.update(models=priced))
    model.behaviour.script = lambda request: HIT if request.model == "good" else Reply("(1,1)")


def scores(done):
    return {run["run_name"]: (run["model"], run["score"], run["graded"]) for run in done.json["runs"]}


def test_each_model_gets_a_run_and_all_get_a_board(run, clawprof, twelve, tmp_path):
    assert scores(run(*twelve, *MODELS)) == {
        "r_local-good": ("local/good", 100, 12),
        "r_local-bad": ("local/bad", 0, 12),
    }
    out = clawprof("suite", "run", "cua", *twelve, "--model", "local/bad,local/good").out
    assert 0 < out.index("local/good") < out.index("local/bad")
    assert len(list((tmp_path / "bench" / "boards").glob("*.html"))) == 2


def test_models_whose_names_differ_only_in_case_get_folders_that_differ(run, twelve):
    assert len({name.lower() for name in scores(run(*twelve, "--model", "local/good,local/Good"))}) == 2


def test_models_may_be_listed_in_yaml(run, twelve, tmp_path):
    (tmp_path / "both.yaml").write_text("models: [local/good, local/bad]\n")
    assert len(scores(run(*twelve, "--config", tmp_path / "both.yaml"))) == 2


def test_a_wrong_last_model_is_refused_before_the_first_is_asked(run, model, twelve):
    done = run(*twelve, *MODELS, "--model", "nobody/x")
    assert (done.code, model.served) == (2, [])


def test_a_series_gains_a_model_beside_a_damaged_run_but_a_single_run_does_not(run, model, twelve, tmp_path):
    run(*twelve, *MODELS)
    run(*twelve, *MODELS[:2], name="single")
    (tmp_path / "junk").mkdir()
    (tmp_path / "junk" / "run.json").write_text("{")
    assert (len(scores(run("--resume", "--model", "local/Good"))), len(model.served)) == (3, 48)
    assert "cannot become a series" in run("--resume", *MODELS, name="single").err


def test_a_model_that_fails_does_not_keep_the_next_from_its_run(run, model, twelve):
    model.behaviour.script = lambda request: Reply(status=401) if request.model == "good" else HIT
    done = run(*twelve, *MODELS)
    assert (done.code, scores(done)["r_local-bad"][1:]) == (3, (100, 12))
    assert done.json["notes"][0].startswith("local/good: The model failed")


@pytest.mark.parametrize("named", [True, False])
def test_one_limit_covers_all_the_models_and_resume_needs_no_other_option(
    run, clawprof, model, twelve, tmp_path, named
):
    done = run(*twelve, *MODELS, "--max-cost", 0.01)
    assert (list(scores(done).values()), len(model.served)) == ([("local/good", 100, 4)], 4)
    assert (done.json["stopped"], "might pass --max-cost" in done.json["notes"][0]) == ("max_cost", True)
    again = "--resume", "--max-cost", 1
    done = run(*again) if named else clawprof("suite", "run", "cua", "--output", tmp_path, "--json", *again)
    assert (list(scores(done).values()), len(model.served)) == ([("local/good", 100, 12), ("local/bad", 0, 12)], 24)
