import pytest

from tests.review.builders import Harbour


@pytest.fixture
def harbour(fleet):
    return Harbour(fleet)
