import base64
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import tiktoken

from profiler.core.errors import BadInput, Unavailable
from profiler.llm import tokenizer
from tests.support import rig
from tests.support.samples import ROOT


@pytest.fixture(scope="module")
def vocabulary():
    return rig.vocabulary()


@pytest.fixture
def served(vocabulary, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=vocabulary.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def no_network(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("tried to reach the network"))


def test_without_a_vocabulary_bytes_are_counted(no_network):
    counter = tokenizer.TokenCounter()
    assert (counter.method, counter("量子纠缠"), counter("")) == ("bytes/4", 3, 0)


def test_a_named_vocabulary_is_used_offline(vocabulary, monkeypatch, no_network):
    monkeypatch.setenv("CLAWPROF_VOCABULARY", str(vocabulary))
    counter = tokenizer.TokenCounter()
    assert (counter.method, counter("hello world")) == ("o200k_base", 2)
    assert counter("<|endoftext|>") > 1  # As text, not as the special token.


@pytest.mark.parametrize(("name", "key"), [("wrong", "vocabulary_wrong"), ("absent", "vocabulary_unreadable")])
def test_a_wrongly_named_vocabulary_is_an_error(tmp_path, monkeypatch, name, key):
    (tmp_path / "wrong").write_text("IQ== 0\n")
    monkeypatch.setenv("CLAWPROF_VOCABULARY", str(tmp_path / name))
    with pytest.raises(BadInput, match=key):
        tokenizer.TokenCounter()


def test_only_the_genuine_file_is_kept(served):
    with pytest.raises(Unavailable, match="SHA-256"):
        tokenizer.download_vocabulary(10, f"{served}/")
    assert tokenizer.find_vocabulary() is None
    assert tokenizer.download_vocabulary(10, f"{served}/o200k_base.tiktoken") == tokenizer.find_vocabulary()


def test_a_silent_server_is_given_up_on(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Unavailable, match="timed out"):
        tokenizer.download_vocabulary(0.2, f"http://127.0.0.1:{silent.getsockname()[1]}/")


def test_counts_are_those_of_the_whole_vocabulary(vocabulary, monkeypatch):
    monkeypatch.setenv("CLAWPROF_VOCABULARY", str(vocabulary))
    ranks = {
        base64.b64decode(token): int(rank) for token, rank in map(bytes.split, vocabulary.read_bytes().splitlines())
    }
    whole = tiktoken.Encoding(**tokenizer._describe_encoding(lambda *_: ranks))
    texts = [path.read_text(encoding="utf-8") for path in (ROOT / "templates").rglob("*.*")] + ["", "🦞\ud800 x"]
    assert tokenizer.TokenCounter().count_each(texts) == [
        len(whole.encode_ordinary(text.replace("\ud800", "?"))) for text in texts
    ]
