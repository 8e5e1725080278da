"""Find a process again later. Its id alone is not enough, since the system may reuse it."""

from contextlib import suppress

import psutil

from .json_access import Json, get_count, get_number


def identify_process(pid: int) -> Json:
    return {"pid": pid, "created": psutil.Process(pid).create_time()}


def find_running_process(identity: Json) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(get_count(identity, "pid"))
        is_same = abs(process.create_time() - (get_number(identity, "created") or 0)) < 2
        return process if is_same and process.status() != psutil.STATUS_ZOMBIE else None
    return None
