import io
import json
import logging
import subprocess
import sys
from dataclasses import asdict

import click
import pytest
from rich.console import Console
from rich.progress import Progress

from profiler.cli import verbose_log
from profiler.cli.main import cli
from profiler.core.error_log import log_traceback
from profiler.core.errors import BadInput
from profiler.jobs import consent
from profiler.jobs.job import Job, find_job
from profiler.openclaw.gateway.private_gateway import find_free_port
from profiler.simulator.chat import Reply
from profiler.simulator.server import Simulator
from tests.support.cua_datasets import dataset, grounding
from tests.support.samples import MEASURED, ROOT, write
from tests.support.suite_rig import instant

SECRET = "planted-0123456789"


def find_commands(command):
    if not isinstance(command, click.Group):
        return [command]
    return [one for name in command.list_commands(None) for one in find_commands(command.get_command(None, name))]


@pytest.fixture
def verbose():
    verbose_log.start()
    yield
    verbose_log.stop()


@pytest.fixture
def stopped_gateway():
    write(".openclaw/openclaw.json", {"gateway": {"port": (port := find_free_port()), "auth": {"token": SECRET}}})
    return f"127.0.0.1:{port}"


def test_every_command_has_the_flag():
    commands = [*find_commands(cli), cli.get_command(None, "_job")]
    assert len(commands) > 20
    assert [one.name for one in commands if not any("--verbose" in param.opts for param in one.params)] == []


def test_standard_output_is_unchanged_and_the_log_ends_with_the_command(clawprof):
    logged, plain = clawprof("score", MEASURED, "--json", "--verbose"), clawprof("score", MEASURED, "--json")
    assert (logged.code, logged.json | {"report_file": None}) == (0, plain.json | {"report_file": None})
    assert (f"Creating {logged.json['report_file']}" in logged.err, "Creating" in plain.err) == (True, False)


def test_an_error_is_logged_with_the_steps_before_it_and_its_traceback(clawprof, stopped_gateway):
    done = clawprof("doctor", "--verbose")
    for expected in ("Reading the config", f"gateway at {stopped_gateway} as", "in _handshake", "\nGatewayDown\n"):
        assert expected in done.err
    assert (done.code, SECRET in done.err) == (3, False)


def test_a_traceback_does_not_quote_its_causes(verbose, capsys):
    with pytest.raises(BadInput) as raised:
        try:
            int(SECRET)
        except ValueError as error:
            raise BadInput("file_empty", path=SECRET) from error
    log_traceback(raised.value)
    log = capsys.readouterr().err
    assert ("\nValueError\n" in log, SECRET in log) == (True, False)


def test_model_requests_are_logged_without_keys_prompts_replies_or_other_libraries(tmp_path):
    replies = iter([Reply("Busy, planted-refusal", status=503, headers={"Retry-After": "0"}), Reply("planted-reply")])
    with Simulator(instant()) as model:
        model.behaviour.script = lambda _: next(replies)
        address = f"{model.url}/v1?auth={SECRET}-query"
        provider = {"baseUrl": address, "apiKey": "${KEY}", "headers": {"x-team": SECRET}, "models": [{"id": "m"}]}
        write(".openclaw/openclaw.json", {"models": {"providers": {"p": provider}}})
        write(".openclaw/.env", f"KEY={SECRET}-key")
        items = dataset(tmp_path / "set", grounding(instruction="planted-prompt"))
        command = ["suite", "run", "cua", "--dataset", items, "--model", "p/m", "--json", "--verbose"]
        done = subprocess.run([sys.executable, ROOT / "bench.py", *command], capture_output=True, text=True)
    assert (json.loads(done.stdout)["graded"], "planted-prompt" in str(model.served[0].request.body)) == (1, True)
    requests = [line for line in done.stderr.splitlines() if "Request to m at 127.0.0.1" in line]
    assert ["HTTP 503" in requests[0], "HTTP 200" in requests[1]] == [True, True]
    assert [word for word in ("planted", "HTTP Request", "selector") if word in done.stderr] == []


def test_lines_are_printed_above_a_progress_bar(verbose):
    screen = io.StringIO()
    with Progress(console=Console(file=screen, force_terminal=True), auto_refresh=False) as bar:
        bar.add_task("Working")
        bar.refresh()
        logging.getLogger("profiler.speed").debug("A step")
    before, after = screen.getvalue().split("A step\n")
    assert ("\x1b[2K" in before.rpartition("Working")[2], "Working" in after) == (True, True)


@pytest.mark.parametrize("flags", [[], ["--verbose"]])
def test_a_detached_job_logs_to_its_file(clawprof, stopped_gateway, flags):
    assert stopped_gateway in clawprof("start", *flags).json["error"]
    log = find_job(None).log.read_text()
    assert [stopped_gateway in log, "\nGatewayDown\n" in log, SECRET in log] == [bool(flags), bool(flags), False]


def test_the_job_that_a_yes_starts_is_as_verbose_as_its_proposal(verbose, monkeypatch):
    monkeypatch.setattr(Job, "launch", lambda job, request: job.write("request", asdict(request)))
    proposal = consent.start_proposal("suite", {}, "en")
    verbose_log.stop()
    proposal.write("state", {"answer": {"confirm": "It costs nothing."}})
    assert consent.start_agreed_job("suite", proposal.id).read_request().verbose


def test_next_imports_no_heavy_library():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from profiler.cli.main import main; main()",
        "next",
        "--verbose",
    ]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in printed.splitlines()}
    assert imported & {"click", "aiohttp", "anthropic", "httpx2", "jinja2", "openai", "pydantic", "rich"} == {"click"}


def test_the_shared_options_may_stand_before_the_command(clawprof):
    done = clawprof("--lang", "zh", "--json", "--verbose", "baseline", "show", "absent")
    assert (done.code, "基线" in done.json["error"], "version" in done.err) == (2, True, True)
