"""All that a result says about why it is slow or costly. Pure, so that a stored file gives the same answer."""

from ...openclaw.config.suggested_settings import SettingSuggester
from ...openclaw.releases import Release
from ..results.schema import Result
from . import provider_faults, slow_gateway, slow_model, token_use
from .finding import Diagnosis, ranked
from .timing import Timing


def diagnose(result: Result) -> Diagnosis:
    """A hand-written file has no evidence, and gets no advice."""
    if result.setup is None:
        return Diagnosis([], [])
    knobs = SettingSuggester(Release(str(result.system.openclaw_version)), tuple(result.setup.confirmed_settings))
    timing = Timing(result)
    return ranked(
        [
            *provider_faults.findings(timing),
            *slow_gateway.findings(timing, knobs),
            *slow_model.findings(timing, knobs),
            *token_use.findings(result, knobs),
        ]
    )
