import pytest

from tests.support.usage_samples import indexed


@pytest.fixture
def use():
    with indexed() as made:
        yield made
