import pytest

from profiler.openclaw.releases import PINNED_VERSION
from profiler.suites import attempt_totals
from profiler.suites.run_format import Attempt
from tests.support.samples import observed, recording


@pytest.mark.parametrize(
    ("error", "reason", "scored"),
    [
        ({"errorMessage": "429 You exceeded your quota.", "errorCode": "insufficient_quota"}, "model_billing", False),
        ({"errorMessage": "429 Slow down."}, "model_rate_limit", False),
        ({"errorMessage": "400 A name may have at most 512 characters."}, "model_bad_request", True),
        ({"errorMessage": "503 Try later."}, "model_server", False),
    ],
)
def test_only_an_error_of_the_requests_own_is_scored(error, reason, scored):
    scene = recording(PINNED_VERSION, "refused")
    scene["messages"][-1] = {key: value for key, value in scene["messages"][-1].items() if "error" not in key} | error
    for _, payload in scene["events"]:
        payload.get("data", {}).pop("errorObservation", None)
        if "error" in payload.get("data", {}):
            payload["data"]["error"] = "The request failed."
    attempt = Attempt.model_construct(gradable=True)
    attempt_totals.conclude(attempt, observed(scene))
    assert (attempt.reason, attempt.gradable) == (reason, scored)
