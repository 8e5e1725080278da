"""What the commands that notice a stalled gateway share."""

from collections.abc import Callable

from ...render import units
from ...usage.stall import WAIT_S, ProcessReading
from .. import options
from ..output import Output

wait = options.number("--wait", "Seconds of silence after which the gateway counts as stalled", WAIT_S, 600)


def announce_start(output: Output) -> Callable[[ProcessReading], None]:
    return lambda process: output.tell(output.say("stall.starting", age=units.roughly(process.uptime_s)))
