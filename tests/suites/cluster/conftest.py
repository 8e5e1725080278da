import pytest

from tests.suites.cua.conftest import model, run  # noqa: F401 - pytest finds fixtures by name.
from tests.support.cua_datasets import dataset, grounding


@pytest.fixture
def twelve(tmp_path):
    return "--dataset", dataset(tmp_path / "set", *(grounding(f"g{number}") for number in range(12)))
