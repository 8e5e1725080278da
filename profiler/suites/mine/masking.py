"""Replace the secrets in a recording. One secret always gets the same mask, so that calls still match."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from ...core.record import Record
from ...core.redaction import list_key_forms
from .secret_patterns import find_keys, find_passwords, looks_like_a_key

R = TypeVar("R", bound=Record)
# These are the keys that lead to a text in a record.
Fields = tuple[str, ...]

# A password may be an ordinary word. In these fields such a word is part of the protocol, and has to stay.
_PROTOCOL_FIELDS = {"role", "name", "tools", "workspace"}
# Such a word or number is often part of another, and is masked only where it stands alone.
_SHORT = re.compile(r"[A-Za-z]{1,5}|\d{1,5}")


def _is_protocol(fields: Fields) -> bool:
    return "arguments" not in fields and not _PROTOCOL_FIELDS.isdisjoint(fields)


def _map_texts(value: object, change: Callable[[str, Fields], object], fields: Fields = ()) -> object:
    if isinstance(value, dict):
        return {key: _map_texts(item, change, (*fields, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_texts(item, change, fields) for item in value]
    return change(value, fields) if isinstance(value, str) else value


class Masker:
    def __init__(self, known: Iterable[str]) -> None:
        self._keys = {form for key in known for form in list_key_forms(key) if looks_like_a_key(form)}
        self._passwords: set[str] = set()
        self._masks: dict[str, str] = {}

    @property
    def count(self) -> int:
        """How many different secrets have been masked."""
        return len(self._masks)

    def _learn(self, text: str, fields: Fields) -> None:
        self._keys.update(find_keys(text, fields[-1]))
        for password in find_passwords(text, fields[-1]):
            if not password.replace(" ", "").isalpha():
                self._keys.add(password)
            elif not _is_protocol(fields):
                self._passwords.add(password)

    def mask(self, records: list[R]) -> list[R]:
        """A secret that is recognised in one place is masked in all, also where nothing marks it as one."""
        contents = [record.model_dump() for record in records]
        _map_texts(contents, self._learn)
        keys, secrets = (
            sorted(found, key=lambda secret: (-len(secret), secret))
            for found in (self._keys, self._keys | self._passwords)
        )

        def mask_text(text: str, fields: Fields) -> str:
            for secret in (secret for secret in (keys if _is_protocol(fields) else secrets) if secret in text):
                pattern = rf"(?<![A-Za-z0-9]){secret}(?![A-Za-z0-9])" if _SHORT.fullmatch(secret) else re.escape(secret)
                if len(parts := re.split(pattern, text)) > 1:
                    text = self._masks.setdefault(secret, f"[secret {self.count + 1}]").join(parts)
            return text.encode(errors="replace").decode()  # OpenClaw may have cut a text inside a character.

        return [
            type(old).model_validate(_map_texts(new, mask_text)) for old, new in zip(records, contents, strict=True)
        ]
