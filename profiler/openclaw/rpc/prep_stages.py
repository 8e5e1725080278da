"""Read the stage timings that OpenClaw logs for a slow preparation: over about 5 s a stage, or 10 s in all."""

import re

from ...core.turn import Stage

_TRACE = re.compile(r"\[trace:embedded-run\] [\w -]*stages: runId=([\w:.-]+) [^\"]*?\bstages=([\w:@,.-]+)")
_STAGE = re.compile(r"([a-z][\w.-]{0,40}):(\d{1,9})ms@(\d{1,9})ms", re.ASCII)


def parse_slowest_stages(lines: list[str]) -> dict[str, Stage]:
    """Return each run's slowest stage, by run id."""
    found: dict[str, Stage] = {}
    for trace in filter(None, map(_TRACE.search, lines)):
        spans = [(name, int(end) - int(ms), int(end)) for name, ms, end in _STAGE.findall(trace[2])]
        for name, start, end in spans:
            # 2026.9.6 also lists totals, which only repeat the stages inside them.
            is_total = any(start <= a < b <= end and b - a < end - start for _, a, b in spans)
            if not is_total and (trace[1] not in found or end - start > found[trace[1]].ms):
                found[trace[1]] = Stage(name=name, ms=end - start)
    return found
