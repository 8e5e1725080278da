"""`generate_all.py FOLDER SEED` prints every task as drawn. clawprof takes a sandbox for each, which is slow."""

import json
import sys
from pathlib import Path

from taskkit import _jobs

folder, seed, drawn = sys.argv[1], int(sys.argv[2]), {}
for path in Path(folder).glob("[!_]*.py"):
    case = _jobs._generate_case(_jobs._load_task({"sources": folder, "task": path.stem}), path.stem, seed)
    drawn[path.stem] = _jobs._serialize_with_reference(case)
json.dump(drawn, sys.stdout)
