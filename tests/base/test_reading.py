import json

import pytest

from profiler.base import reading
from profiler.base.problems import BadInput

VALUE = {"name": "生成速度", "n": 1.5}
TEXT = json.dumps(VALUE, ensure_ascii=False, indent=2)


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030")),
        ("\ufeff" + TEXT).encode("gb18030"),
        TEXT.replace("\n", "\r\n").encode(),
        ("// mine\r" + TEXT.replace("\n", "\r")).encode(),
        "{ /* a */ name: '生成速度', \"n\": 1.5, // b\n}".encode(),
        f"```json\n{TEXT}\n```\n".encode(),
        f"Here it is:\n\n~~~\n{TEXT}\n~~~\nAnything else?".encode(),
        f"```json\n{TEXT}```".encode(),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_value(tmp_path, data):
    (tmp_path / "f").write_bytes(data)
    assert reading.read_json(tmp_path / "f") == VALUE


@pytest.mark.parametrize(
    ("data", "key"),
    [
        (b" \n", "file_empty"),
        (b'{"a": [1, ', "file_cut_short"),
        (b"\x89PNG\xff\xff\xff", "file_encoding"),
        (b"[" * 65 + b"]" * 65, "file_too_deep"),
        (b"[" * 1_000_000, "file_too_deep"),
        (b" " * (20 * 1024 * 1024 + 1), "file_too_large"),
        (b"{} {}", "file_syntax"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, data, key):
    (tmp_path / "f").write_bytes(data)
    with pytest.raises(BadInput) as refusal:
        reading.read_json(tmp_path / "f")
    assert refusal.value.key == key


def test_the_deepest_allowed_nesting_is_read(tmp_path):
    text = "[" * 64 + "]" * 64
    assert reading.parse_json(text, tmp_path) == json.loads(text)


def test_a_syntax_error_gives_its_place_in_the_file_and_none_of_its_text(tmp_path):
    with pytest.raises(BadInput) as refusal:
        reading.parse_json('Look:\n```\n{\n  "密钥": "hunter2"，\n}\n```', tmp_path)
    assert refusal.value.values == {"path": tmp_path, "line": 4, "column": 18}
