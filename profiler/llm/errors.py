"""The ways in which a call to a model fails, told apart by the status, the error code and the provider's words."""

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

# An error's text is full of numbers, so one counts as a status only where it is written as one.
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
    ("other", r"cooldown|auth profile.*temporarily unavailable"),  # OpenClaw pauses a key after a failure of any kind.
    ("auth", r"unauthori[sz]ed|authenticat|api key|\bauth\b|permission.(denied|error)"),
    ("unknown", r"unknown model|model.not.found"),
    ("bad_request", r"invalid.(request|argument)|bad request|rejected the request"),
    ("server", r"server.error|internal error|overloaded|unavailable|bad gateway|high demand"),
    ("connection", r"connect|network|fetch failed|enotfound"),
    ("stalled", r"timed? ?out"),
    ("aborted", r"abort|cancel"),
)
_IMAGES = r"(?:image|vision|multi-?modal|\bvlm\b|图片|图像|多模态)"
_NO_VISION = (
    rf"(?:not|n't|no endpoints found that) support[^.]{{0,40}}{_IMAGES}|不支持.{{0,10}}{_IMAGES}|not an? {_IMAGES}"
    rf"|{_IMAGES}[^.]{{0,30}}(?:not|only) (?:supported|allowed)|unknown variant .image|at most 0 image"
    r"|required for image input|content.{0,30}must be a string"
)
_TOO_LARGE = r"too (large|big)|exceed|过大|超过"
_MAX_PAUSE_S = 300


class ModelError(Exception):
    """A direct call gave no answer of the model's. `detail` holds no key, and `reason` is what a result file stores."""

    reason = "model_refused"

    def __init__(self, detail: str = "", *, retry_after_s: float | None = None) -> None:
        super().__init__(detail)
        self.detail, self.retry_after_s = detail, retry_after_s


class OverBudget(ModelError):
    """The request was not sent, because our own budget has no room for it."""

    reason = "over_limit"


class ConnectionFailed(ModelError):
    reason = "model_connection"

    def __init__(self, detail: str, *, billed: bool) -> None:
        """`billed` is False where the request cannot have reached the server."""
        super().__init__(detail)
        self.billed = billed


class TimedOut(ModelError):
    reason = "model_stalled"


class ServerError(ModelError):
    reason = "model_server"


class RateLimited(ModelError):
    reason = "model_rate_limit"


class QuotaExhausted(ModelError):
    """The server asks for a longer pause than a run can wait."""

    reason = "model_quota"


class OutOfCredit(ModelError):
    reason = "model_billing"


class AuthFailed(ModelError):
    reason = "model_auth"


class UnknownModel(ModelError):
    reason = "model_unknown"


class NoVision(ModelError):
    reason = "model_no_vision"


class ImageRefused(ModelError):
    reason = "image_refused"


class ThinkingRefused(ModelError):
    reason = "model_thinking"


@dataclass(frozen=True)
class Failure:
    kind: Kind
    status: int | None = None


def classify(text: str, status: int | None = None) -> Failure:
    """Classify an error. `text` holds its code, type and message, each on a line of its own."""
    if status is None and (written := _STATUS.search(text)):
        status = int(written[1])
    return Failure(_find_kind(text, status), status)


def _find_kind(text: str, status: int | None) -> Kind:
    if _mentions(text, _NO_MONEY):
        return "billing"
    if status == 429:
        return "rate_limit"
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if status == 413 or _mentions(text, _TOO_LONG):
        return "context_overflow"
    if _mentions(text, _BAD_KEY):
        return "auth"
    if status and status >= 400:
        return "server" if status >= 500 else "bad_request"
    return next((kind for kind, pattern in _BY_WORDS if _mentions(text, pattern)), "other")


def build_error(status: int, text: str, retry_after_s: float | None = None) -> ModelError:
    """Build the exception for a direct call that the server answered with `status` and the error `text`."""
    detail = f"HTTP {status} {' '.join(text[:1000].split())}".strip()
    if retry_after_s and retry_after_s > _MAX_PAUSE_S:
        return QuotaExhausted(f"Retry-After {retry_after_s:.0f} s; {detail}")
    return _find_error_class(status, text[:2000])(detail, retry_after_s=retry_after_s)


def _find_error_class(status: int, text: str) -> type[ModelError]:
    kind = _find_kind(text, 500 if status < 300 else status)  # An error under status 200 is the server's failure.
    if kind == "billing":
        return OutOfCredit
    if status == 403 and _mentions(text, "moderation|flagged"):
        return ModelError
    if status == 429:
        return RateLimited
    if kind == "auth":
        return AuthFailed
    if status == 413 or (_mentions(text, _IMAGES) and _mentions(text, _TOO_LARGE)):
        return ImageRefused
    if status == 400 and _mentions(text, r"\bthinking\.type|reasoning_effort|output_config"):
        return ThinkingRefused
    if _mentions(text, _NO_VISION):
        return NoVision
    if 300 <= status < 400 or status in (404, 405):
        return UnknownModel
    return ServerError if kind in ("server", "stalled") else ModelError


def _mentions(text: str, pattern: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None
