"""Find a process again later. Its id alone could have passed to another."""

from contextlib import suppress

import psutil

from .json_access import Json, get_count, get_number


def stamp(pid: int) -> Json:
    return {"pid": pid, "created": psutil.Process(pid).create_time()}


def running(stamped: Json) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(get_count(stamped, "pid"))
        same = abs(process.create_time() - (get_number(stamped, "created") or 0)) < 2
        return process if same and process.status() != psutil.STATUS_ZOMBIE else None
    return None
