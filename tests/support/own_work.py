"""A user's work on a real gateway, done by a dear model, and the cheaper models that replay it."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from profiler.core.json_access import Json, get_dicts, get_string
from profiler.llm.prices import compute_cost_usd
from profiler.llm.usage import TokenUsage
from profiler.openclaw.releases import PINNED_VERSION, Release
from profiler.simulator.behaviour import Behaviour, ServedCall
from profiler.simulator.chat import Reply, Request, get_message_text, reply_with_tool_call
from profiler.simulator.server import Simulator
from tests.support.onboarding import onboarded
from tests.support.rig import Rig, running

PRICES: dict[str, dict[str, float]] = {
    "dear": {"input": 15, "output": 75, "cacheRead": 1.5, "cacheWrite": 0},
    "cheap": {"input": 5, "output": 10, "cacheRead": 1, "cacheWrite": 0},
}
# OpenClaw masks keys of well-known forms itself. This one is known only from the config.
SECRET = "shop4f9Qx81LmZt07"
_TASK = re.compile(r"Count (order|parcel) (\d+)|(heartbeat)", re.IGNORECASE)


def _find_task(request: Request) -> tuple[re.Match[str] | None, list[str]]:
    """Return the latest task, and the results that have come since."""
    results = []
    for message in reversed(request.messages):
        if message["role"] == "tool":
            results.append(get_message_text(message))
        elif message["role"] == "user" and (asked := list(_TASK.finditer(get_message_text(message)))):
            return next((one for one in reversed(asked) if one[1]), asked[-1]), results
    return None, results


def do_the_work(request: Request) -> Reply:
    """Each command adds a line to a file, which shows whether one has run again."""
    asked, results = _find_task(request)
    if not asked or asked[3]:
        return Reply("HEARTBEAT_OK" if asked else "Hello.")
    if not results:
        return reply_with_tool_call("exec", command=f"echo ran >> runs.txt; echo stock $(({asked[2]} * 7))")
    found = re.search(r"stock (\d+)", results[0])
    return Reply(f"The {asked[1]} has {found[1] if found else 'no'} items.")


def refuse(_: Request) -> Reply:
    return Reply("Sorry, that is beyond me.")


def do_only_jobs(request: Request) -> Reply:
    asked, _ = _find_task(request)
    return do_the_work(request) if asked and asked[1] == "parcel" else refuse(request)


def build_behaviour() -> Behaviour:
    scripts = {"cheap": do_only_jobs, "refuser": refuse}
    models = {name: Behaviour(1e5, 0, script=script) for name, script in scripts.items()}
    return Behaviour(1e5, 0, script=do_the_work, models=models)


def bill(calls: Iterable[ServedCall], model: str) -> float:
    usages = (TokenUsage(c.prompt_tokens - c.cached_tokens, c.cached_tokens, 0, c.output_tokens) for c in calls)
    return sum(compute_cost_usd(usage, PRICES[model]) or 0 for usage in usages)


def describe_provider(model: Simulator) -> Json:
    names = ("dear", "cheap", "twin", "refuser")
    models = [{"id": n, "name": n, "contextWindow": 200_000, "cost": PRICES.get(n, PRICES["cheap"])} for n in names]
    return {
        "baseUrl": f"{model.url}/v1",
        "api": "openai-completions",
        "apiKey": SECRET,
        "models": models,
    }


@contextmanager
def working(version: str = PINNED_VERSION) -> Iterator[Rig]:
    def settings(model: Simulator) -> Json:
        defaults = {"model": {"primary": "shop/dear"}, "heartbeat": {"every": "12h", "target": "none"}}
        providers = {"shop": describe_provider(model)}
        return {"cron": {"enabled": True}, "agents": {"defaults": defaults}, "models": {"providers": providers}}

    def furnish(rig: Rig) -> None:
        del rig.gateway.env["OPENCLAW_SKIP_CRON"]
        if not Release(version).schedules_heartbeats:
            rig.workspace.mkdir(parents=True, exist_ok=True)
            (rig.workspace / "HEARTBEAT.md").write_text("- Look at the oven.\n")

    with running(version, build_behaviour(), settings, furnish) as rig:
        yield rig


def chat_about_orders(rig: Rig, count: int) -> None:
    for number in range(1, count + 1):
        rig.chat(f"Count order {number}. It is filed under {SECRET}.", f"agent:main:chat-{number % 2}")


def add_job(rig: Rig, name: str) -> str:
    job = rig.call(
        "cron.add",
        name=name,
        schedule={"kind": "every", "everyMs": 86_400_000},
        sessionTarget="isolated",
        payload={"kind": "agentTurn", "message": "Count parcel 6."},
        delivery={"mode": "none"},
    )
    return get_string(job, "id")


def run_job(rig: Rig, job: str, times: int) -> None:
    def count_runs() -> int:
        return len(get_dicts(rig.call("cron.runs", id=job, limit=200), "entries"))

    for done in range(first := count_runs(), first + times):
        rig.call("cron.run", id=job, mode="force")
        while count_runs() <= done:
            time.sleep(0.3)


def replay_on_runtime(setup: str) -> tuple[Json, int]:
    """Return the report, and how many commands have run. Call it through `namespace.isolated`."""
    with onboarded(setup, build_behaviour()) as rig, Simulator(build_behaviour()) as other:
        chat_about_orders(rig, 3)
        report = rig.json("suite", "run", "mine", "--yes", "--model", "twin", "--api-base", f"{other.url}/v1")
        return report, (rig.workspace / "runs.txt").read_text().count("ran")


def beat(rig: Rig) -> None:
    """The gateway reports a heartbeat once its turn has been stored."""
    served, began = len(rig.model.served), time.time()
    rig.call("wake", mode="now", text="Time to look around.")
    while len(rig.model.served) == served or rig.call("last-heartbeat").get("ts", 0) < rig.model.served[-1].arrived_at:
        assert time.time() < began + 180, "no heartbeat came"
        time.sleep(0.3)
