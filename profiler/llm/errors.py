"""Tell a provider's errors apart, from its status, its error code and its words."""

import re
from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "auth",
    "billing",
    "rate_limit",
    "context_overflow",
    "bad_request",
    "server",
    "unknown",  # The provider does not know the model.
    "connection",
    "stalled",
    "aborted",
    "other",
]

# A number is a status only where one is written: an error's text is full of other numbers.
_STATUS = re.compile(
    r"(?:^|\bHTTP(?:/[\d.]+)? |\berror:? \(?|\bstatus(?: ?code)?\"?[:= ]+|\"code\": ?| {2})([45]\d\d)(?![\w.-])",
    re.IGNORECASE | re.MULTILINE,
)
# Providers send these with 400, 403 or 429, so the words outrank the status. Google's rate limit also says "check
# your plan and billing details", which is why that is not among them.
_NO_MONEY = (
    r"insufficient.(quota|balance|credit|funds)|credit balance|out of credits|billing.(error|hard.limit|not.active)"
    r"|payment required|arrearage|exceeded_current_quota|spend(ing)? (limit|cap)|余额不足|欠费"
)
_TOO_LONG = (
    r"context.(overflow|length|window|size)|prompt (is )?too (large|long)|maximum number of tokens|request_too_large"
)
_BAD_KEY = r"api.key.(not valid|invalid|expired)|(invalid|incorrect).(x-)?api.key"
_BY_STATUS: dict[int, Kind] = {401: "auth", 402: "billing", 403: "auth", 404: "unknown", 408: "stalled"}
_BY_WORDS: tuple[tuple[Kind, str], ...] = (
    ("rate_limit", r"rate.?limit|too many requests|resource.exhausted|usage limit"),
    ("billing", r"\bbilling\b"),
    ("other", r"cooldown|auth profile.*temporarily unavailable"),  # OpenClaw rests a key after a failure of any kind.
    ("auth", r"unauthori[sz]ed|authenticat|api key|\bauth\b|permission.(denied|error)"),
    ("unknown", r"unknown model|model.not.found"),
    ("bad_request", r"invalid.(request|argument)|bad request|rejected the request"),
    ("server", r"server.error|internal error|overloaded|unavailable|bad gateway|high demand"),
    ("connection", r"connect|network|fetch failed|enotfound"),
    ("stalled", r"timed? ?out"),
    ("aborted", r"abort|cancel"),
)


@dataclass(frozen=True)
class Failure:
    kind: Kind
    status: int | None = None


def classify(said: str, status: int | None = None) -> Failure:
    """`said` holds the error's code, type and message, each on a line of its own."""
    if status is None and (written := _STATUS.search(said)):
        status = int(written[1])
    return Failure(_kind(said, status), status)


def _kind(said: str, status: int | None) -> Kind:
    def says(pattern: str) -> bool:
        return re.search(pattern, said, re.IGNORECASE) is not None

    if says(_NO_MONEY):
        return "billing"
    if status == 429:
        return "rate_limit"
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if status == 413 or says(_TOO_LONG):
        return "context_overflow"
    if says(_BAD_KEY):
        return "auth"
    if status and status >= 400:
        return "server" if status >= 500 else "bad_request"
    return next((kind for kind, pattern in _BY_WORDS if says(pattern)), "other")
