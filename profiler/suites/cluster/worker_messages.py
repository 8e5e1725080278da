"""What a client tells a worker. No message holds an API key, a grader or a path of the client's.

Client and worker may have imported clawprof under different names, so messages are made of built-in types alone.
"""

from typing import Protocol
from urllib.parse import urlsplit

from ...core.addresses import find_url_secrets
from ...core.errors import BadInput
from ...core.json_access import Json
from ..metering import Allowance
from ..run_folder import AttemptFolder
from ..run_format import Attempt
from ..task import Task


class WorkerMessages(Protocol):
    """This is a suite's side on the client. `setup` and each task name their files under `files`, by digest."""

    setup: Json

    def encode_task(self, task: Task) -> Json: ...
    def read_file(self, digest: str) -> bytes: ...

    def localize(self, attempt: Attempt) -> None:
        """Make an attempt that came back refer to the client's files."""


class RemoteWorker(Protocol):
    """This is a suite's side on a worker. It gets each task as `encode_task` gave it."""

    async def prepare(self, task: Json | None) -> None: ...
    async def attempt(self, task: Json, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt: ...


def refuse_password(address: str) -> None:
    if find_url_secrets(address):
        raise BadInput("cluster_address_secret", host=urlsplit(address).hostname)
