from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from profiler.speed.results import store


def test_runs_in_the_same_instant_all_keep_their_files(monkeypatch):
    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return cls(2026, 12, 1, 9, 0, 0)

    monkeypatch.setattr(store, "datetime", Stopped)
    with ThreadPoolExecutor(8) as pool:
        paths = list(pool.map(lambda n: store.write_new_file(str(n), ".json"), range(16)))
    assert [path.read_text() for path in paths] == [str(n) for n in range(16)]
    assert store.write_new_file("page", ".html").stem not in {path.stem for path in paths}
