"""Wires and runtimes against behaviours, on real gateways that `openclaw onboard` set up.

python -m benchmarks.conformance                    # print the matrix from the recordings
python -m benchmarks.conformance --record [WORD...] # first record again the cells whose name has one of the words
"""

import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from tests.support import conformance, onboarding
from tests.support.conformance_cases import CASES
from tests.support.namespace import isolated

_GATEWAYS_AT_ONCE = 2
_COLUMNS = ("output", "prompt", "decode", "prep_ms", "retry_ms", "reasoning_ms")


def _cells(words: list[str]) -> list[tuple[str, str]]:
    cells = [(name, setup) for name, case in CASES.items() for setup in case.setups]
    return [(name, setup) for name, setup in cells if not words or any(word in f"{setup}: {name}" for word in words)]


def _record(cells: list[tuple[str, str]]) -> None:
    gateways: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, setup in cells:
        gateways[setup, name if CASES[name].settings else ""].append(name)

    onboarding.fetch()
    with ThreadPoolExecutor(_GATEWAYS_AT_ONCE) as pool:
        jobs = [pool.submit(isolated, conformance.record, setup, names) for (setup, _), names in gateways.items()]
        for job in jobs:
            job.result()


def main(arguments: list[str]) -> int:
    cells = _cells([word for word in arguments if word != "--record"])
    if "--record" in arguments:
        _record(cells)
    print("Each figure is ours / the simulator's.\n")
    print(f"| Case | Set-up | {' | '.join(_COLUMNS)} | Findings | Wrong |\n|---|---|{'--:|' * len(_COLUMNS)}---|---|")
    wrong_cells = 0
    for name, setup in cells:
        figures = {figure.name: figure for figure in conformance.replayed(name, setup)}
        shown = [f"{figures[column].ours} / {figures[column].true}" for column in _COLUMNS]
        wrong = [f"{f.name}: {f.ours} for {f.true}" for f in figures.values() if not f.right]
        wrong_cells += bool(wrong)
        print(f"| {name} | {setup} | {' | '.join(shown)} | {figures['findings'].ours} | {'; '.join(wrong)} |")
    print(f"\n{len(cells) - wrong_cells} of {len(cells)} cells are right.")
    return 1 if wrong_cells else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
