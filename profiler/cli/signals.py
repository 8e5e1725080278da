"""Turn Ctrl-C and a polite kill into a cancellation, so that a run can store what it has."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

from ..core.errors import Interrupted

T = TypeVar("T")
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def run(work: Coroutine[Any, Any, T]) -> T:
    async def guarded() -> T:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()
        # What is ignored stays ignored, as under nohup.
        heard = [number for number in _SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
        before = {number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(task.cancel)) for number in heard}
        try:
            return await task
        except asyncio.CancelledError:
            raise Interrupted("interrupted_early") from None
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    return asyncio.run(guarded())
