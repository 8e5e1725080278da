import json

import pytest

from profiler.core import reading
from profiler.core.errors import BadInput
from suites.taskkit import Work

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
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xff\xff", "file_encoding"),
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


LEGACY = [
    *(("gb18030", text) for text in ("保存文件", "打开设置", "浦东新区", "报销单据", "设置", "檔案名稱是什麼")),
    ("big5", "檔案名稱是什麼？"),
    ("big5", "儲存設定"),
    ("shift_jis", "ファイル名は何ですか"),
    ("shift_jis", "東京都"),
    *(("cp1252", text) for text in ("Müller", "Größe ändern", "it’s “fine”", "São Paulo")),
    *(("utf-8", text) for text in ("é", "中", "°", "\x1b[0m")),
]


@pytest.mark.parametrize("padding", [0, 300_000], ids=["short", "long"])
@pytest.mark.parametrize(("encoding", "text"), [*LEGACY, ("cp949", "서울특별시"), ("cp1251", "Открыть файл")])
def test_a_few_words_in_any_common_encoding_are_read_right(tmp_path, encoding, text, padding):
    written = f'{{"notes": "{"plain words " * (padding // 12)}", "id": "q", "instruction": "{text}"}}'
    (tmp_path / "f").write_bytes(written.encode(encoding))
    assert reading.read_text(tmp_path / "f") == written


@pytest.mark.parametrize(("encoding", "text"), LEGACY)
def test_a_grader_reads_an_agents_file_in_them_too(tmp_path, encoding, text):
    (tmp_path / "f").write_bytes(f"name,amount\n{text},12\n".encode(encoding))
    assert Work(tmp_path).text("f") == f"name,amount\n{text},12\n"


@pytest.mark.parametrize("text", ["報告", "測試模型"])
def test_too_few_characters_to_tell_are_refused(tmp_path, text):
    (tmp_path / "f").write_bytes(f'{{"a": "{text}"}}'.encode("big5"))
    with pytest.raises(BadInput, match="file_encoding"):
        reading.read_text(tmp_path / "f")


def test_the_deepest_allowed_nesting_is_read(tmp_path):
    text = "[" * 64 + "]" * 64
    assert reading.parse_json(text, tmp_path) == json.loads(text)


def test_a_syntax_error_gives_its_place_in_the_file_and_none_of_its_text(tmp_path):
    with pytest.raises(BadInput) as refusal:
        reading.parse_json('Look:\n```\n{\n  "密钥": "hunter2"，\n}\n```', tmp_path)
    assert refusal.value.values == {"path": tmp_path, "line": 4, "column": 18}
