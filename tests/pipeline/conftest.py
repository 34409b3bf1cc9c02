import pytest

from tests.git.builders import Repo


@pytest.fixture
def repo(fleet):
    repo = Repo(fleet.root)
    repo.git("init", "-qb", "main")
    return repo
