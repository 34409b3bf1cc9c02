import pytest

from trimtab.state import StateDir


@pytest.fixture
def state(tmp_path):
    state = StateDir.of(tmp_path)
    state.create()
    return state
