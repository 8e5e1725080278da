"""Check a file against its published JSON Schema."""

import json

from jsonschema import Draft202012Validator

from tests.support.samples import ROOT


def faults(name, content, *, strict=True):
    """A schema leaves room for keys that are added later. A `strict` check does not, so that none goes unpublished."""
    text = (ROOT / "schemas" / f"{name}.schema.json").read_text(encoding="utf-8")
    schema = json.loads(
        text.replace('"additionalProperties": true', '"additionalProperties": false') if strict else text
    )
    return [f"{error.json_path}: {error.message[:200]}" for error in Draft202012Validator(schema).iter_errors(content)]


def faults_of_run(folder):
    rows = map(json.loads, (folder / "tasks.jsonl").read_bytes().splitlines())
    report = json.loads((folder / "bench-report.json").read_bytes())
    return faults("bench-report", report) + [fault for row in rows for fault in faults("tasks", row)]
