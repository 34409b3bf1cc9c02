import pytest

from tests.judge.builders import Judge
from tests.judge.server import JudgeServer
from trimtab.grading.judge import pacing
from trimtab.state import StateDir


@pytest.fixture
def judge(tmp_path, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_BACKOFF_SECONDS", 0.001)
    with JudgeServer() as server:
        yield Judge(server, StateDir(tmp_path / "state"), "openai")


@pytest.fixture(params=["openai", "anthropic"])
def either_judge(request, judge):
    judge.options["provider"] = request.param
    return judge
