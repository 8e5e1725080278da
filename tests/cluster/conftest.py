import pytest

from tests.cua.conftest import model, run  # noqa: F401
from tests.cua.sets import dataset, grounding


@pytest.fixture
def twelve(tmp_path):
    return "--dataset", dataset(tmp_path / "set", *(grounding(f"g{number}") for number in range(12)))
