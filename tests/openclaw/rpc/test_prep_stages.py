import json

from profiler.openclaw.rpc import prep_stages

# As 2026.9.6 wrote it. tool-preparation is a total of the two before it.
LINE = (
    "[trace:embedded-run] prep stages: runId=776e-9e7f sessionId=26a1 phase=stream-ready pid=3303 totalMs=8726 "
    "stages=skills:3ms@11ms,bootstrap-context:36ms@109ms,bundle-tools:6545ms@6655ms,tool-catalog:21ms@6676ms,"
    "tool-preparation:6567ms@6676ms,system-prompt:1562ms@8238ms"
)


def test_the_slowest_stage_of_each_run_is_not_a_total():
    lines = ["a user's words", json.dumps({"1": LINE, "message": LINE}), LINE.replace("776e", "x").replace("1562", "?")]
    found = {run: (stage.name, stage.ms) for run, stage in prep_stages.parse_slowest_stages(lines).items()}
    assert found == {"776e-9e7f": ("bundle-tools", 6545), "x-9e7f": ("bundle-tools", 6545)}
