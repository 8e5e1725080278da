"""How clawprof's own sessions and turns are told from the user's."""

import re
from collections.abc import Iterable

# Every session that the benchmark makes has this label. It is the only way to recognise leftover ones.
LABEL_PREFIX = "clawprof-"
BENCHMARK_LABEL = re.compile(rf"{LABEL_PREFIX}[0-9a-f]{{8}}-r\d+-[a-z0-9-]+")
# These are searched for in the JSON of a tool call's arguments. `next` follows a benchmark, an experiment or a suite.
OUR_COMMAND = re.compile(r"""bench\.py[\\"']* |["\s;&]clawprof [a-z]|openclaw-benchmark[/\\]+SKILL""")
NEXT_COMMAND = re.compile(r"""(bench\.py[\\"']*|["\s;&]clawprof) '?next\b""")


def make_label(run_id: str, round_number: int, name: str) -> str:
    return f"{LABEL_PREFIX}{run_id}-r{round_number}-{name}"


def is_our_turn(prompt: str, arguments: Iterable[str], command: re.Pattern[str]) -> bool:
    """Say whether a tool call of the turn matches `command`, or its message has the label of a test.

    On a release that announces a subagent's result, each test begins a turn with such a message.
    """
    return bool(BENCHMARK_LABEL.search(prompt, 0, 4000)) or any(map(command.search, arguments))
