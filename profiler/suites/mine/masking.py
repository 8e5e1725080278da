"""Replace the secrets in a recording. One secret always gets the same mask, so that calls still match."""

import re
from collections.abc import Iterable
from typing import TypeVar

from ...core.json_access import map_strings
from ...core.record import Record
from ...core.redaction import list_key_forms

R = TypeVar("R", bound=Record)

_NAME = r"(?:api[_ -]?key|access[_-]?key|private[_-]?key|secret(?:[_-]?key)?|token|passw(?:or)?d|passphrase|pwd)"
_VALUE = r"""[^\s"'`,;&<>(){}\[\]\\，。；、]"""
# Each finds a secret by its form or by the words before it, and has it as its last group.
_PATTERNS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----([A-Za-z0-9+/=\s\\:,-]{20,}?)(?=-----END|[^A-Za-z0-9+/=\s\\:,-]|\Z)",
        r"(?<![\w-])((?:sk|rk|xai|gsk|pplx|tvly|nvapi|hf|npm|ntn|glpat|gh[pousr]|github_pat|xox[a-z]|xapp)[-_](?=[\w-]{0,99}\d)[\w-]{16,})",
        r"\b((?:AKIA|ASIA|LTAI|AKID)[A-Za-z0-9]{12,40}|AIza[\w-]{35}|ya29\.[\w.-]{20,})",
        r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
        r"(?<!\d)(\d{8,10}:AA[\w-]{30,})",  # A Telegram bot's.
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|/bot/v2/hook)/([\w/-]{20,})",
        r"(?i)\b(?:Bearer|Authorization: ?(?:Basic|Token)) +((?=[\w.~+/=-]{0,99}[\d=])[\w.~+/=-]{8,})",
        r"(?i)[?&](?:key|sig|signature)=([\w%.+/=-]{12,})",
        rf"""(?i){_NAME}\\?["']?[ \t]{{0,4}}(?:[:=：]| is:?)[ \t]{{0,4}}\\?["'`]?({_VALUE}{{6,}})""",
        rf"""(?i)--[\w-]{{0,20}}{_NAME} +["']?({_VALUE}{{6,}})""",
        r"(?:密码|密钥|口令|令牌)[ 是为:：=]{1,3}([!-~]{4,})",
    )
]
# What stands in these places is a password, even if it is a plain word.
_PASSWORDS = [
    re.compile(r"://[^\s/:@]{0,100}:([^\s/@$]{3,200})@"),
    re.compile(r"""(?:PASSWORD|PASSWD|SECRET)=["']?([a-z]{6,})\b"""),
]
_PASSWORD_NAME = re.compile(rf"(?i){_NAME}$")
# After a word such as "token", these are prose, a placeholder or code.
_HARMLESS = re.compile(
    r"(?:[a-z]{1,12}|[A-Z][a-z]{1,11}|[A-Z]+(?:_[A-Z]+)+|[$/~].*|[a-z_]+(?:\.[A-Za-z_]+)+|[*x.…]+)[.:!?]?"
)
_LEAST_CHARS = 4


class Masker:
    def __init__(self, known: Iterable[str], masks_in_use: int = 0) -> None:
        self._first_number = masks_in_use + 1
        self._secrets = {form for key in known for form in list_key_forms(key) if not _HARMLESS.fullmatch(form)}
        self._masks: dict[str, str] = {}

    @property
    def count(self) -> int:
        """How many different secrets have been masked."""
        return len(self._masks)

    def _learn(self, value: object, name: str = "") -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                self._learn(item, key)
        elif isinstance(value, list):
            for item in value:
                self._learn(item, name)
        elif isinstance(value, str):
            found = [match[1].strip().rstrip(".") for pattern in _PATTERNS for match in pattern.finditer(value)]
            found += [value] if _PASSWORD_NAME.search(name) else []
            self._secrets |= {one for one in found if len(one) >= _LEAST_CHARS and not _HARMLESS.fullmatch(one)}
            self._secrets |= {match[1] for pattern in _PASSWORDS for match in pattern.finditer(value)}

    def mask(self, records: list[R]) -> list[R]:
        """A secret that is recognised in one place is masked in all, also where nothing marks it as one."""
        contents = [record.model_dump() for record in records]
        self._learn(contents)
        longest_first = sorted(self._secrets, key=lambda secret: (-len(secret), secret))

        def mask_text(text: str) -> str:
            for secret in (secret for secret in longest_first if secret in text):
                text = text.replace(
                    secret, self._masks.setdefault(secret, f"[secret {self._first_number + len(self._masks)}]")
                )
            return text.encode(errors="replace").decode()  # OpenClaw may have cut a text inside a character.

        return [
            type(old).model_validate(map_strings(new, mask_text)) for old, new in zip(records, contents, strict=True)
        ]
