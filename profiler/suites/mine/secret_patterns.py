"""Find the secrets in a text, by their form or by the words before them."""

import re
from collections.abc import Iterator
from itertools import filterfalse, takewhile

_PASSWORD = r"(?:passw(?:or)?d|passphrase|passcode)"
_NAME = rf"(?:api[_ -]?key|access[_-]?key|private[_-]?key|secret(?:[_-]?key)?|token|{_PASSWORD}|pwd)"
_VALUE = r"""[^\s"'`,;&<>(){}\[\]\\，。；、]"""
_IS = r"""\\?["']?[ \t]{0,4}(?:[:=：]| is:?)[ \t]{0,4}\\?["'`]?"""
_CHINESE_IS = r"[ 是为:：=]{1,3}"
# These are whole words, and not the start of a longer value or of an expression in code.
_WORDS = r"([a-z]{1,40}(?: [a-z]{1,40}){0,7})(?![\w(\[=]|[^\s\\\"'`,;)}]\w)"


def _compile(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.ASCII) for pattern in patterns]


# Each pattern has the secret as its only group.
_KEYS = _compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----([A-Za-z0-9+/=\s\\:,-]{20,}?)(?=-----END|[^A-Za-z0-9+/=\s\\:,-]|\Z)",
    r"(?<![\w-])((?:sk|rk|xai|gsk|pplx|tvly|nvapi|hf|npm|ntn|glpat|gh[pousr]|github_pat|xox[a-z]|xapp)[-_](?=[\w-]{0,99}\d)[\w-]{16,})",
    r"\b((?:AKIA|ASIA|LTAI|AKID)[A-Za-z0-9]{12,40}|AIza[\w-]{35}|ya29\.[\w.-]{20,})",
    r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
    r"(?<!\d)(\d{8,10}:AA[\w-]{30,})",  # A Telegram bot's.
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|/bot/v2/hook)/([\w/-]{20,})",
    r"(?i)\b(?:Bearer|Authorization: ?(?:Basic|Token)) +((?=[\w.~+/=-]{0,99}[\d=])[\w.~+/=-]{8,})",
    r"(?i)[?&](?:key|sig|signature)=([\w%.+/=-]{12,})",
    rf"(?i){_NAME}{_IS}({_VALUE}{{6,}})",
    rf"""(?i)--[\w-]{{0,20}}{_NAME} +["']?({_VALUE}{{6,}})""",
    rf"(?:密码|密钥|口令|令牌){_CHINESE_IS}([!-~]{{4,}})",
    rf"(?i)\b(?:pin|{_PASSWORD})(?: code)?(?:{_IS}| )(\d{{4,12}})\b",
)
# What stands in these places is a password, unless it is OpenClaw's own mask or an example's.
_CERTAIN_PASSWORDS = _compile(
    r"://[^\s/:@]{0,100}:([^\s/@$]{3,200})@",
    r"""(?:PASSWORD|PASSWD|SECRET)=["']?([a-z]{6,})\b""",
)
_EXAMPLE = re.compile(r"[*x.…]+|pass(?:word)?")
# What stands in these places is a password, unless it reads as prose or code.
_PASSWORDS = _compile(
    rf"(?i){_PASSWORD}{_IS}{_WORDS}",
    r"""(?:SECRET=|--password +)["']?([a-z]{4,40})\b""",
    rf"(?i)(?:密码|口令){_CHINESE_IS}{_WORDS}",
)
_KEY_FIELD, _PASSWORD_FIELD = (re.compile(rf"(?i){name}$") for name in (_NAME, _PASSWORD))
_PLACEHOLDER = r"[A-Z]+(?:_[A-Z]+)+|[$/~<{].*|[a-z_]+(?:\.[A-Za-z_]+)+|[*x.…]+"
_NOT_A_PASSWORD = re.compile(rf"(?:{_PLACEHOLDER})[.:!?]?")
# After a word such as "token", a plain word is prose.
_NOT_A_KEY = re.compile(rf"(?:[a-z]{{1,12}}|[A-Z][a-z]{{1,11}}|{_PLACEHOLDER})[.:!?]?")
# A password of several words ends before one of these.
_FUNCTION_WORDS = re.compile(
    r"(?i)an?|the|and|but|or|so|if|as|at|by|for|from|in|into|of|on|to|with|is|are|was|not|no|now|still|also|too|very"
    r"|only|just|being|it|its|i|my|you|your|our|their|this|that|what|which|when|where|please"
)
# These say something about a password, or stand for one in an example or in code.
_DESCRIPTIONS = re.compile(
    r"(?i)(?:in)?(?:correct|valid|secure)|wrong|right|required|optional|needed|missing|empty|blank|unknown|expired|weak"
    r"|strong|long|short|set|reset|stored|saved|kept|used|sent|shown|hidden|hashed|encrypted|(?:un)?changed|redacted"
    r"|here|there|below|above|pass(?:word|wd)?|secret|str(?:ing)?|text|bytes|none|null|undefined|true|false"
    r"|unset|configured|value|bool|pwd"
)
_LEAST_KEY_CHARS, _LEAST_PASSWORD_CHARS = 4, 3


def looks_like_a_key(value: str) -> bool:
    return len(value) >= _LEAST_KEY_CHARS and not _NOT_A_KEY.fullmatch(value)


def find_keys(text: str, field: str) -> Iterator[str]:
    """Yield the secrets that are no plain words. `field` is the name under which the text stands in JSON."""
    found = [match[1].strip().rstrip(".") for pattern in _KEYS for match in pattern.finditer(text)]
    return filter(looks_like_a_key, [*found, *([text] if _KEY_FIELD.search(field) else [])])


def find_passwords(text: str, field: str) -> Iterator[str]:
    """Yield the passwords, which may be plain words. A phrase's first word may be the whole password."""
    certain = (match[1] for pattern in _CERTAIN_PASSWORDS for match in pattern.finditer(text))
    yield from filterfalse(_EXAMPLE.fullmatch, certain)
    found = [match[1] for pattern in _PASSWORDS for match in pattern.finditer(text)]
    for value in [*found, *([text] if _PASSWORD_FIELD.search(field) else [])]:
        words = list(takewhile(lambda word: not _FUNCTION_WORDS.fullmatch(word), value.split(" ")))
        for chosen in (words, words[:1]):
            password = " ".join(chosen)
            is_prose = all(map(_DESCRIPTIONS.fullmatch, chosen))
            if len(password) >= _LEAST_PASSWORD_CHARS and not is_prose and not _NOT_A_PASSWORD.fullmatch(password):
                yield password
