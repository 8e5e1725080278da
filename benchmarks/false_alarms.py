"""Compare an unchanged set-up with itself twenty times, each run against the one before. Takes about 15 minutes."""

from dataclasses import replace

from tests.support.planted_faults import HEALTHY
from tests.support.rig import running

COMPARISONS = 20


def main() -> None:
    regressions = causes = findings = 0
    with running(behaviour=replace(HEALTHY)) as rig:
        last = rig.json("run")
        for _ in range(COMPARISONS):
            last = rig.json("run", "--compare", last["metrics_file"])
            compared = last["comparison"]
            regressions += compared["regression"]
            causes += compared["cause"] is not None
            findings += len(last["findings"])
            print(last["score"], compared["cause_text"] or "", *(found["id"] for found in last["findings"]), flush=True)
    print(f"{COMPARISONS} comparisons: {regressions} regressions, {causes} causes, {findings} findings")


if __name__ == "__main__":
    main()
