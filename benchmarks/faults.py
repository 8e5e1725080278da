"""Plant one fault at a time on a real gateway, and see whether a run names it. Takes about 16 minutes.

python -m benchmarks.faults [NAME...]

The results replace those in tests/recordings/faults.json, which the quick tests replay.
"""

import json
import sys
from dataclasses import replace

from profiler.core import paths, writing
from profiler.core.json_access import Json, get_dict
from tests.support.planted_faults import FAULTS, HEALTHY, measure, settle
from tests.support.rig import running


def _keep(name: str, metrics: Json) -> None:
    path = paths.ROOT / "tests" / "recordings" / "faults.json"
    kept = (json.loads(path.read_bytes()) if path.exists() else {}) | {name: metrics}
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False, separators=(',', ':'))}"
        for key, value in kept.items()
    )
    writing.write_atomically(path, "{\n" + ",\n".join(lines) + "\n}\n")


def main(names: list[str]) -> None:
    print("| Fault | Top finding | `cause` | Score | Right |\n|---|---|---|--:|---|")
    with running(behaviour=replace(HEALTHY)) as rig:
        settle(rig)
        rig.json("run", "--rounds", "1")
        healthy = rig.json("run", "--rounds", "1")
        _keep("baseline", healthy["metrics"])
        for name in names or FAULTS:
            fault = FAULTS[name]
            result = measure(rig, fault, healthy["metrics_file"])
            _keep(name, result["metrics"])
            top, compared = next((f["id"] for f in result["findings"]), None), get_dict(result, "comparison")
            right = top == fault.finding and compared["cause"] in fault.causes
            change = f"{compared['score']['change_pct']:+.0f}%"
            print(
                f"| {name} | {top or '–'} | {compared['cause'] or '–'} | {change} | {'yes' if right else 'NO'} |",
                flush=True,
            )
            print(compared["cause_text"], *(f["text"] for f in result["findings"]), sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
