"""A real scheduler and real workers. The suite is cua, which needs no gateway."""

import datetime
import json
import shutil
import subprocess
import sys

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from profiler import VERSION
from profiler.openclaw.gateway.private_gateway import find_free_port
from tests.end_to_end.conftest import wait_for
from tests.suites.cua.test_vision_worker import HIT, changed, in_turn, most_at_once
from tests.support.cluster_rig import cluster
from tests.support.cua_datasets import CLICK, dataset, grounding, question, right, rows_of, trajectory
from tests.support.cua_rig import Oracle, items_of
from tests.support.rig import CLAWPROF
from tests.support.samples import ROOT

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def pair():
    with cluster() as workers:
        workers.worker("a", threads=2, OWN_KEY="key-of-worker-a")
        workers.worker("b", threads=2, OWN_KEY="key-of-worker-b")
        yield workers


def test_a_cluster_gives_the_rows_and_pictures_of_a_local_run(run, model, pair, tmp_path):
    items = grounding(), question(), trajectory("t", CLICK, right("complete")), grounding("bad", image="b.png")
    folder = dataset(tmp_path / "set", *items)
    (folder / "b.png").write_bytes((folder / "a.png").read_bytes()[:2000])
    model.behaviour.script = Oracle(items_of(folder))
    model.behaviour.cache_hits = 0  # The first run would fill the cache for the second.
    run("--dataset", folder, name="local")
    assert run("--dataset", folder, "--scheduler", pair.address).json["score"] == 100
    local, remote = (
        {name: row | {"started_at": 0, "duration_s": 0} for name, row in rows_of(tmp_path / run).items()}
        for run in ("local", "r")
    )
    assert remote == local
    assert (tmp_path / "r" / remote["g"]["answers"][0]["screen"]).exists()


def test_each_worker_uses_its_own_key_which_the_client_need_not_have(run, model, pair, twelve, tmp_path):
    changed(tmp_path, lambda _, provider: provider.update(apiKey="${OWN_KEY}"))
    model.behaviour.script, model.behaviour.first_token_s = in_turn(), 2
    assert run(*twelve, "--scheduler", pair.address).json["right"] == 12
    assert {served.request.headers["authorization"] for served in model.served} == {
        f"Bearer key-of-worker-{n}" for n in "ab"
    }
    assert most_at_once(model) == 4


def test_a_worker_without_the_key_is_refused_by_name(run, model, pair, twelve, tmp_path, monkeypatch):
    monkeypatch.setenv("ONLY_HERE", "key-of-the-client")
    changed(tmp_path, lambda _, provider: provider.update(apiKey="${ONLY_HERE}"))
    done = run(*twelve, "--scheduler", pair.address)
    assert (done.code, model.served, (tmp_path / "r" / "run.json").exists()) == (3, [], False)
    assert all(f"The worker {name} is not used. Its environment lacks ONLY_HERE" in done.err for name in "ab")


def test_the_limits_hold_across_workers(run, model, pair, twelve):
    model.behaviour.script, model.behaviour.first_token_s = in_turn(), 1
    report = run(*twelve, "--scheduler", pair.address, "--max-requests", 3, "--max-tokens", 9000).json
    spent = report["usage"]["input_tokens"] + report["usage"]["output_tokens"]
    assert (report["stopped"], report["graded"], len(model.served)) == ("max_tokens", 8, 8)
    assert 9000 - spent / 8 < spent <= 9000
    assert most_at_once(model) == 1  # One long reply would pass so low a limit, so no two may be under way.
    assert (run("--resume", "--max-tokens", 1_000_000).json["graded"], most_at_once(model)) == (12, 3)


def test_a_worker_of_another_version_is_refused_by_name_and_one_that_comes_late_is_used(model, twelve, tmp_path):
    older = tmp_path / "older" / "clawprof" / "profiler"
    shutil.copytree(ROOT / "profiler", older)
    (older.parent / "__init__.py").touch()
    (older / "__init__.py").write_text('VERSION = "0.0.7"\n')
    model.behaviour.script = in_turn()
    with cluster() as workers:
        command = [*CLAWPROF, "suite", "run", "cua", *twelve, "--scheduler", workers.address, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as waiting:
            assert any("no worker yet" in line for line in waiting.stderr)
            workers.worker("late")
            assert json.loads(waiting.communicate()[0])["right"] == 12
        workers.worker("old", PYTHONPATH=str(tmp_path / "older"))
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"The worker old is not used. It has clawprof 0.0.7, and this is {VERSION}" in done.stderr
    assert json.loads(done.stdout)["right"] == 12


def test_a_scheduler_that_goes_ends_the_run_and_keeps_what_it_had(run, model, twelve, tmp_path, monkeypatch):
    monkeypatch.setattr("profiler.suites.cluster.worker_pool._CONNECT_S", 3)  # Dask tries for as long to connect again.
    with cluster() as workers:
        workers.worker("a")

        def script(_):
            if len(model.served) == 4:
                workers.processes["scheduler"].kill()
                wait_for(lambda: workers.processes["scheduler"].poll())
            return HIT

        model.behaviour.script = script
        done = run(*twelve, "--scheduler", workers.address)
    assert (done.code, done.json["graded"], "scheduler went away" in done.err) == (3, 3, True)
    assert run("--resume").json["right"] == 12


def _certificate(path):
    key, now = rsa.generate_private_key(65537, 2048), datetime.datetime.now(datetime.timezone.utc)
    name, day = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, path.stem)]), datetime.timedelta(days=1)
    signed = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.public_bytes(pem) + secret)
    names = ["CA_FILE", *(f"{role}__{part}" for role in ("SCHEDULER", "WORKER", "CLIENT") for part in ("CERT", "KEY"))]
    return {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(path) for name in names}


def test_tls_is_set_up_as_dask_does_it(model, twelve, tmp_path, monkeypatch):
    model.behaviour.script, settings = in_turn(), _certificate(tmp_path / "ours.pem")
    with cluster("tls", **settings) as workers:
        workers.worker("a")
        command = [*CLAWPROF, "suite", "run", "cua", *twelve, "--scheduler", workers.address, "--json"]

        def run_with(variables):
            for name, value in variables.items():
                monkeypatch.setenv(name, value)
            return subprocess.run(command, capture_output=True, text=True, check=False)

        for wrong in ({}, _certificate(tmp_path / "stranger.pem")):
            done = run_with(wrong)
            assert (done.returncode, "Dask's TLS settings" in done.stderr, model.served) == (3, True, []), done.stderr
        assert json.loads(run_with(settings).stdout)["right"] == 12


def test_a_wrong_address_is_named(run, model, twelve, monkeypatch):
    monkeypatch.setattr("profiler.suites.cluster.worker_pool._CONNECT_S", 0.5)
    assert "tcp://HOST:PORT" in run(*twelve, "--scheduler", "http://127.0.0.1").err
    for address in (f"127.0.0.1:{find_free_port()}", model.url.removeprefix("http://")):
        done = run(*twelve, "--scheduler", address)
        assert (done.code, "Cannot reach the Dask scheduler" in done.err) == (3, True)


def test_only_a_cluster_needs_dask(run, model, twelve, monkeypatch):
    for name in ("dask", "distributed"):
        monkeypatch.setitem(sys.modules, name, None)
    model.behaviour.script = in_turn()
    assert run(*twelve).code == 0
    done = run(*twelve, "--scheduler", "127.0.0.1:1", name="b")
    assert (done.code, "pip install" in done.err) == (2, True)
