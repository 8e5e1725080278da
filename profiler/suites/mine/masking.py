"""Replace the secrets in a recording. One secret always gets the same mask, so that calls still match."""

import re
from collections.abc import Iterable
from typing import TypeVar

from ...core.json_access import map_strings
from ...core.record import Record
from ...core.redaction import list_key_forms
from .secret_patterns import find_keys, find_passwords, looks_like_a_key

R = TypeVar("R", bound=Record)

# A password may be an ordinary word. In these fields such a word is part of the protocol, and has to stay.
_PROTOCOL_FIELDS = {"role", "name", "tools", "workspace"}
# A secret this short is often part of another word or number, and is masked only where it stands alone.
_SHORT_CHARS = 5


class Masker:
    def __init__(self, known: Iterable[str], masks_in_use: int = 0) -> None:
        self._first_number = masks_in_use + 1
        self._keys = {form for key in known for form in list_key_forms(key) if looks_like_a_key(form)}
        self._passwords: set[str] = set()
        self._masks: dict[str, str] = {}

    @property
    def count(self) -> int:
        """How many different secrets have been masked."""
        return len(self._masks)

    def _learn(self, value: object, field: str = "", *, is_protocol: bool = False) -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                self._learn(item, key, is_protocol=is_protocol or key in _PROTOCOL_FIELDS)
        elif isinstance(value, list):
            for item in value:
                self._learn(item, field, is_protocol=is_protocol)
        elif isinstance(value, str):
            self._keys.update(find_keys(value, field))
            for password in find_passwords(value, field):
                if not password.replace(" ", "").isalpha():
                    self._keys.add(password)
                elif not is_protocol:
                    self._passwords.add(password)

    def _mask_text(self, text: str, secrets: list[str]) -> str:
        for secret in (secret for secret in secrets if secret in text):
            alone = r"(?<![A-Za-z0-9]){}(?![A-Za-z0-9])" if len(secret) <= _SHORT_CHARS else "{}"
            if len(parts := re.split(alone.format(re.escape(secret)), text)) > 1:
                text = self._masks.setdefault(secret, f"[secret {self._first_number + self.count}]").join(parts)
        return text.encode(errors="replace").decode()  # OpenClaw may have cut a text inside a character.

    def mask(self, records: list[R]) -> list[R]:
        """A secret that is recognised in one place is masked in all, also where nothing marks it as one."""
        contents = [record.model_dump() for record in records]
        self._learn(contents)
        keys, secrets = (
            sorted(found, key=lambda secret: (-len(secret), secret))
            for found in (self._keys, self._keys | self._passwords)
        )

        def mask_value(value: object, field: str = "") -> object:
            if field in _PROTOCOL_FIELDS:
                return map_strings(value, lambda text: self._mask_text(text, keys))
            if isinstance(value, dict):
                return {key: mask_value(item, key) for key, item in value.items()}
            if isinstance(value, list):
                return [mask_value(item) for item in value]
            return self._mask_text(value, secrets) if isinstance(value, str) else value

        return [type(old).model_validate(mask_value(new)) for old, new in zip(records, contents, strict=True)]
