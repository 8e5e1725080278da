import json
import pickle
import stat
from dataclasses import replace

import pytest

from profiler.core.errors import BadInput
from profiler.openclaw.config import config_file, model_resolution
from profiler.suites import execution, option_sources
from profiler.suites.cluster import archive
from tests.suites.cua.test_vision_worker import changed
from tests.support.checkouts import checkout, task

SECRET = "sk-0123456789abcdef"


def user_of(home, settings, **env):
    (home / ".openclaw").mkdir()
    (home / ".openclaw" / "openclaw.json").write_text(json.dumps(settings))
    return config_file.load({"HOME": str(home), **env})


@pytest.mark.parametrize(
    ("setting", "env", "sent"),
    [
        ({"apiKey": "${MY_KEY}"}, {}, "${MY_KEY}"),
        ({"apiKey": "${MY_KEY}"}, {"MY_KEY": SECRET}, "${MY_KEY}"),
        ({"apiKey": "${MY_KEY}"}, {"MY_KEY": "short"}, "${MY_KEY}"),
        ({"apiKey": "MY_KEY"}, {"MY_KEY": SECRET}, "${MY_KEY}"),
        ({"apiKey": {"source": "env", "id": "MY_KEY"}}, {}, "${MY_KEY}"),
        ({"apiKey": {"source": "file", "id": "/key"}}, {}, "${MODEL_API_KEY}"),
        ({"apiKey": SECRET}, {}, "${MODEL_API_KEY}"),
        ({"apiKey": SECRET + "${REST}"}, {"REST": "x"}, "${MODEL_API_KEY}"),
        ({"apiKey": SECRET, "baseUrl": "http://10.0.0.1/v1"}, {}, "${MODEL_API_KEY:-unused}"),
        ({"headers": {"Authorization": "Bearer ${MY_KEY}"}}, {"MY_KEY": SECRET}, "Bearer ${MY_KEY}"),
        ({"headers": {"X-Team-Key": SECRET}}, {}, "${HEADER_X_TEAM_KEY}"),
    ],
)
@pytest.mark.parametrize("in_file", [False, True])
def test_a_key_leaves_the_client_only_as_a_variables_name(tmp_path, setting, env, sent, in_file):
    models = {"providers": {"p": {"baseUrl": "https://api.example.com/v1", "models": [{"id": "m"}]} | setting}}
    (tmp_path / "models.json").write_text(json.dumps(models))
    user = replace(user_of(tmp_path, {} if in_file else {"models": models}, **env), uses_key_references=True)
    _, entry = model_resolution.resolve_model(
        user, model_resolution.ModelSpec("p/m", tmp_path / "models.json" if in_file else None)
    )
    assert (list(model_resolution.iter_api_keys(entry)), SECRET in json.dumps(entry)) == ([sent], False)


@pytest.mark.gateway
def test_a_message_holds_no_key_no_grader_and_no_path(tmp_path):
    root = checkout(tmp_path / "tasks", {"a": task(checks="return {'the secret check': 1}")})
    settings = {
        "agents": {"defaults": {"model": "anthropic/claude-x"}},
        "tools": {"web": {"search": {"provider": "gemini"}}},
    }
    user = user_of(tmp_path, settings, ANTHROPIC_API_KEY=SECRET, GEMINI_API_KEY=SECRET + "2")
    values = {"suite": "pinchbench", "bench_root": root, "output": tmp_path / "runs", "scheduler": "127.0.0.1:1"}
    with execution.open_plans(*option_sources.parse(values | {"openclaw": "2026.7.1-2"}), user, print) as (plan,):
        messages = plan.create_messages()
        sent = pickle.dumps([messages.setup, messages.encode_task(plan.tasks[0])]).decode("latin-1")
    assert [word for word in (SECRET, "the secret check", str(tmp_path)) if word in sent] == []
    assert ("${ANTHROPIC_API_KEY}" in sent, "${GEMINI_API_KEY}" in sent) == (True, True)


@pytest.mark.parametrize("address", ["http://me:word@127.0.0.1:9/v1", "http://127.0.0.1:9/v1?api-version=1&auth=x"])
def test_an_address_with_a_password_is_not_sent(model, twelve, tmp_path, address):
    changed(tmp_path, lambda _, provider: provider.update(baseUrl=address))
    values = {"suite": "cua", "dataset": twelve[1], "scheduler": "127.0.0.1:1"}
    with (
        execution.open_plans(*option_sources.parse(values), config_file.load(), print) as (plan,),
        pytest.raises(BadInput, match="cluster_address_secret"),
    ):
        plan.create_messages()


LINK, FILE = stat.S_IFLNK, stat.S_IFREG


@pytest.mark.parametrize(
    "entries",
    [
        [("../out", FILE, b"x")],
        [("{out}", FILE, b"x")],
        [("link", LINK, b".."), ("link/out", FILE, b"x")],
        [("link", LINK, b"../out"), ("link", FILE, b"x")],
    ],
)
def test_an_archive_writes_nothing_outside_its_folder(tmp_path, entries):
    with pytest.raises((ValueError, FileExistsError)):
        archive.unpack([(name.format(out=tmp_path / "out"), *rest) for name, *rest in entries], tmp_path / "in")
    assert not (tmp_path / "out").exists()
