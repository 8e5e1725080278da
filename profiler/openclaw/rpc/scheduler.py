"""Fetch the scheduled jobs, and the scheduler's log of their runs."""

from dataclasses import dataclass

from ...core.json_access import Json, get_count, get_dict, get_dicts, get_string, get_strings
from ...llm.usage import TokenUsage
from ..events.messages import get_model_ref, get_timestamp
from ..events.past_turns import CallSpending, Job
from .client import Connection

_PAGE_SIZE = 200
_MAX_ROWS = 20_000


@dataclass(frozen=True)
class JobRun:
    job: Job
    agent: str
    session_id: str  # Empty where the job only woke a chat.
    ended_at: float
    spend: CallSpending  # The whole run's usage. Its time is the start of the run.
    is_heartbeat: bool


@dataclass(frozen=True)
class Schedule:
    jobs: list[Job]
    runs: list[JobRun]


async def fetch_schedule(connection: Connection, since_ms: float) -> Schedule:
    listed = await _fetch_pages(connection, "cron.list", {"includeDisabled": True}, "jobs", 0)
    heartbeats = {row.get("id") for row in listed if get_string(row, "payload", "kind") == "heartbeat"}
    runs = []
    for entry in await _fetch_pages(connection, "cron.runs", {"scope": "all"}, "entries", since_ms):
        if (at := get_timestamp(entry, "runAtMs")) and (job_id := get_string(entry, "jobId")):
            agent = "".join(get_string(entry, "sessionKey").split(":")[1:2])
            spend = CallSpending(at, "cron", _decode_run_usage(get_dict(entry, "usage")), get_model_ref(entry))
            job, ended_at = Job(job_id, get_string(entry, "jobName")), get_timestamp(entry, "ts") or at
            runs.append(JobRun(job, agent, get_string(entry, "sessionId"), ended_at, spend, job_id in heartbeats))
    return Schedule([Job(get_string(row, "id"), get_string(row, "name")) for row in listed], runs)


@dataclass(frozen=True)
class ModelJob:
    """A job of the user's that is switched on, and gives the model a turn of its own."""

    id: str
    name: str
    agent: str  # Empty for the default agent.
    model: str  # Empty where it takes the agent's.
    is_light: bool
    tools: list[str]  # Empty where it has them all.


async def fetch_model_jobs(connection: Connection) -> list[ModelJob]:
    """Leave out the jobs that OpenClaw or a plugin declares, since an edit of those would not last."""
    return [
        ModelJob(
            get_string(row, "id"),
            get_string(row, "name"),
            get_string(row, "effectiveAgentId") or get_string(row, "agentId"),
            get_string(row, "payload", "model"),
            get_dict(row, "payload").get("lightContext") is True,
            [] if any("*" in name or ":" in name for name in allowed) else allowed,
        )
        for row in await _fetch_pages(connection, "cron.list", {}, "jobs", 0)
        if get_string(row, "payload", "kind") == "agentTurn" and not row.get("declarationKey")
        for allowed in [get_strings(row, "payload", "toolsAllow")]
    ]


async def _fetch_pages(connection: Connection, method: str, params: Json, field: str, since_ms: float) -> list[Json]:
    rows: list[Json] = []
    for offset in range(0, _MAX_ROWS, _PAGE_SIZE):
        page = await connection.call_or_empty(method, params | {"limit": _PAGE_SIZE, "offset": offset})
        rows += get_dicts(page, field)
        if not page.get("hasMore") or not rows or (get_timestamp(rows[-1], "ts") or 0) < since_ms:
            break
    return rows


def _decode_run_usage(usage: Json) -> TokenUsage:
    names = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
    fresh, read, written, output = (get_count(usage, name) for name in names)
    return TokenUsage(max(fresh, get_count(usage, "total_tokens") - read - written - output), read, written, output)
