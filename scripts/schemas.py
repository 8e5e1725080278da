"""The published JSON Schemas. They come from the types that read or write the files."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from profiler.core.json_access import Json
from profiler.render.text import Translator
from profiler.speed.results import loading, schema
from profiler.speed.results.metrics import METRICS
from profiler.suites import run_format
from profiler.suites.cua.breakdown import ComputerUse
from profiler.suites.mine.report_format import OwnTurns
from profiler.suites.report_format import SuiteReport


class Report(OwnTurns, ComputerUse, SuiteReport):
    pass


class _Plain(GenerateJsonSchema):
    """Without titles that repeat a key, and without defaults, since an absent value is unknown."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])


def _described(model: type[BaseModel], title: str, page: str, version: int) -> Json:
    found = model.model_json_schema(schema_generator=_Plain)
    found["properties"]["schema_version"] = {"const": version}
    heading = {"title": title, "description": f"Format version {version}. docs/{page} explains the keys."}
    return {"$schema": _Plain.schema_dialect} | heading | {key: found[key] for key in found if key not in heading}


def _metrics() -> Json:
    found = _described(schema.Result, "A clawprof metrics file or baseline", "metrics-file.md", schema.SCHEMA_VERSION)
    for metric in METRICS:
        limits: Json = {"exclusiveMinimum": 0} if metric.key in loading.DIVISORS else {"minimum": 0}
        limits |= {"maximum": 1} if metric.unit == "share" else {}
        meaning = Translator("en")(f"meaning.{metric.key}")
        found["properties"][metric.key] = {"type": ["number", "null"], **limits, "description": meaning}
    for key, kind in (("score", "number"), ("grade", "string")):
        found["properties"][key] = {"description": f"In a baseline, a {kind} for its reader. It is never read back."}
    found["required"] = [metric.key for metric in METRICS if metric.scored and metric.key != "context_ratio"]
    return found | {"anyOf": [{"required": ["context_ratio"]}, {"required": list(loading.CONTEXT_RATIO_INPUTS)}]}


def _row() -> Json:
    found = _described(
        run_format.Row, "One line of clawprof's tasks.jsonl", "suite-results.md", run_format.SCHEMA_VERSION
    )
    found["properties"]["task_id"] = {"type": "string", "maxLength": 120}  # Its pattern is Python's dialect.
    return found | {"required": ["task_id", "sample", "schema_version", "status", "duration_s", "score"]}


def by_name() -> dict[str, Json]:
    report = _described(Report, "clawprof's bench-report.json", "suite-results.md", run_format.SCHEMA_VERSION)
    return {"metrics": _metrics(), "tasks": _row(), "bench-report": report}
