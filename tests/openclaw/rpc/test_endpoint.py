import os
import socket

import pytest

from profiler.core.errors import BadInput
from profiler.openclaw.config import config_file
from profiler.openclaw.rpc import endpoint
from tests.support.samples import write

CONFIG = ".openclaw/openclaw.json"


def found(**env):
    return endpoint.find_endpoint(config_file.load(os.environ | env))


def secrets(**env):
    return [(secret.kind, secret.value) for secret in found(**env).secrets]


def with_token(token, **more):
    write(CONFIG, {"gateway": {"auth": {"mode": "token", "token": token}}, **more})


def test_with_no_config_the_default_port_is_tried():
    assert (found().url, secrets()) == ("ws://127.0.0.1:18789", [])


def test_a_port_written_with_a_point():
    write(CONFIG, {"gateway": {"port": 4001.0}})
    assert found().url == "ws://127.0.0.1:4001"


def test_json5_with_nested_includes():
    write(CONFIG, "// mine\n{gateway: {$include: ['./a.json5', 'parts/b.json5'], port: 4003,},}")
    write(".openclaw/a.json5", "{port: 4001, auth: {mode: 'password', password: 'old'}}")
    write(".openclaw/parts/b.json5", "{port: 4002, auth: {$include: 'c.json5'}}")
    write(".openclaw/parts/c.json5", "{password: 'new'}")
    assert (found().url, secrets()) == ("ws://127.0.0.1:4003", [("password", "new")])


@pytest.mark.parametrize(
    ("include", "key"),
    [
        ("openclaw.json", "config_include_loop"),
        ("../outside.json", "config_include_outside"),
        ("absent.json", "file_missing"),
        (7, "config_include_name"),
    ],
)
def test_a_bad_include_is_named(include, key):
    write(CONFIG, {"$include": include})
    write("outside.json", {})
    with pytest.raises(BadInput, match=key):
        found()


def test_the_first_source_of_a_variable_wins():
    with_token("${SECRET}", env={"vars": {"SECRET": "from-config"}})
    assert secrets() == [("token", "from-config")]
    write(".openclaw/.env", '\ufeffexport SECRET="from-$state" # note\r\n')
    assert secrets() == [("token", "from-$state")]
    write(".env", "SECRET=from-folder")
    assert secrets() == [("token", "from-folder")]
    assert secrets(SECRET="from-process") == [("token", "from-process")]


def test_a_folders_env_file_cannot_redirect_the_client():
    write(".env", "OPENCLAW_GATEWAY_URL=wss://elsewhere.example\nOPENCLAW_GATEWAY_PORT=1")
    assert found().url == "ws://127.0.0.1:18789"


@pytest.mark.parametrize(
    ("token", "value"),
    [
        ("$${KEPT}", "${KEPT}"),
        ("$SET", "set"),
        ({"source": "env", "id": "SET"}, "set"),
        ({"source": "file", "provider": "one", "id": "value"}, "single"),
        ({"source": "file", "provider": "many", "id": "/a~1b/c"}, "pointed"),
    ],
)
def test_secret_references(token, value):
    write("one", "single\n")
    write("many", {"a/b": {"c": "pointed"}})
    with_token(
        token, secrets={"providers": {"one": {"path": "~/one", "mode": "singleValue"}, "many": {"path": "~/many"}}}
    )
    assert secrets(SET="set", KEPT="no") == [("token", value)]


@pytest.mark.parametrize(
    ("token", "missing"), [("${UNSET}", "${UNSET}"), ({"source": "exec", "id": "x"}, "source: exec")]
)
def test_a_secret_that_cannot_be_read_is_described(token, missing):
    with_token(token)
    assert (secrets(), found().unresolved_secret) == ([], f"gateway.auth.token ({missing})")


def test_profiles_and_openclaws_variables(tmp_path):
    write(".openclaw-work/openclaw.json", {"gateway": {"port": 4010}})
    write("state/openclaw.json", {"gateway": {"port": 4011}})
    write("other/.openclaw/openclaw.json", {"gateway": {"port": 4012}})
    ports = [
        found(OPENCLAW_PROFILE="work"),
        found(OPENCLAW_STATE_DIR="~/state"),
        found(OPENCLAW_HOME=str(tmp_path / "other")),
        found(OPENCLAW_CONFIG_PATH="state/openclaw.json", OPENCLAW_GATEWAY_PORT="4013"),
        found(OPENCLAW_PROFILE="a"),  # FNV-1a of "a" is 0xe40c292c.
    ]
    assert [each.address[10:] for each in ports] == ["4010", "4011", "4012", "4013", str(20000 + 0xE40C292C % 40000)]


def test_a_remote_gateway_gets_its_own_token_and_an_overriding_url_gets_none():
    remote = {"url": "wss://claw.example", "token": "remote"}
    write(CONFIG, {"gateway": {"mode": "remote", "remote": remote, "auth": {"token": "local"}}})
    assert (found().url, secrets()) == ("wss://claw.example", [("token", "remote")])
    assert secrets(OPENCLAW_GATEWAY_URL="wss://other.example") == []


@pytest.mark.parametrize(
    ("env", "key"),
    [
        ({"OPENCLAW_GATEWAY_URL": "ws://claw.example.com"}, "gateway_plain_text"),
        ({"OPENCLAW_GATEWAY_URL": "claw"}, "gateway_bad_address"),
        ({"OPENCLAW_GATEWAY_PORT": "99999"}, "gateway_bad_address"),
    ],
)
def test_an_unusable_address_is_refused(env, key):
    with pytest.raises(BadInput, match=key):
        found(**env)


def test_no_secret_shows_in_a_repr():
    with_token("hunter2")
    assert "hunter2" not in repr(found())


def test_a_projects_own_key_is_not_taken_for_the_users():
    write(".env", "OPENAI_API_KEY=the-projects\nOPENAI_BASE_URL=https://elsewhere.example\nMODEL_API_KEY=for-clawprof")
    env = found().config.env
    assert (env.get("OPENAI_API_KEY"), env.get("OPENAI_BASE_URL"), env["MODEL_API_KEY"]) == (None, None, "for-clawprof")


def test_a_gateway_bound_elsewhere_is_reached_on_loopback_where_it_listens_there_too():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        write(CONFIG, {"gateway": {"bind": "custom", "customBindHost": "192.168.7.7", "port": port}})
        assert found().address == f"127.0.0.1:{port}"
    assert found().address == f"192.168.7.7:{port}"
