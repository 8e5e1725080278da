"""Turn Ctrl-C, SIGTERM and SIGHUP into a cancellation, so that a run can store what it has."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

from ..core.errors import Interrupted

T = TypeVar("T")
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def run(work: Coroutine[Any, Any, T]) -> T:
    async def run_with_handlers() -> T:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()
        # A signal that is ignored stays ignored, as under nohup.
        handled = [number for number in _SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
        previous = {
            number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(task.cancel)) for number in handled
        }
        try:
            return await task
        except asyncio.CancelledError:
            raise Interrupted("interrupted_early") from None
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    return asyncio.run(run_with_handlers())
