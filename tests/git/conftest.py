import pytest

from tests.git.builders import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")
