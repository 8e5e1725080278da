"""Give each kind of file at its size limit, and a gigabyte of it, to a command that has 2 GB of address space."""

import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.cua_rig import peak_mb
from tests.support.large_files import KINDS, Kind, furnish
from tests.support.rig import CLAWPROF

CAP_BYTES = 2 << 30


def _capped(kind: Kind, *, oversized: bool) -> str:
    with tempfile.TemporaryDirectory() as home, open(Path(home, "output"), "w+", encoding="utf-8") as output:
        furnish(Path(home), kind, oversized=oversized)
        began = time.monotonic()
        process = subprocess.Popen(
            [*CLAWPROF, *kind.command.split()],
            cwd=home,
            env={"HOME": home, "PATH": os.environ["PATH"]},
            stdout=output,
            stderr=output,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES)),
        )
        peak = peak_mb(process)
        output.seek(0)
        said = " ".join(output.read().replace(home, "").split())
    return f"{time.monotonic() - began:.1f} s, {peak:.0f} MB, exit {process.returncode}: {said[-130:]}"


if __name__ == "__main__":
    for name, kind in KINDS.items():
        print(name, _capped(kind, oversized=False), _capped(kind, oversized=True), sep="\n  ", flush=True)
