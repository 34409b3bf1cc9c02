"""The `command` provider with the real `llm`, whose model is a server on loopback."""

import json
import shlex
import sys

import pytest

from tests.judge.builders import digest
from tests.judge.server import error

LLM = shlex.join([sys.executable, "-m", "llm"])


@pytest.fixture
def llm(judge, tmp_path, monkeypatch):
    model = {"model_id": "local", "model_name": "stand-in", "supports_schema": True}
    (home := tmp_path / "llm").mkdir()
    (home / "extra-openai-models.yaml").write_text(
        json.dumps([model | {"api_base": judge.server.url}])
    )
    monkeypatch.setenv("LLM_USER_PATH", str(home))
    monkeypatch.setenv("PATH", str(home))
    command = f"{LLM} -m local --no-log --no-stream --schema {{schema}}"
    judge.options = {"provider": "command", "command": command}
    return judge


def test_llm_gives_a_verdict_by_the_schema(llm):
    assert llm.run([digest()]).judged == 1
    [request] = llm.server.requests
    assert "You assess one work session" in request.prompt and "Fix the sync" in request.prompt
    assert len(request.body["response_format"]["json_schema"]["schema"]["required"]) == 5
    assert llm.verdicts[0].score == 0.8


def test_llm_with_a_wrong_key_is_said_to_be_unauthorized(llm):
    llm.answers(error(401, "Incorrect key"))
    assert "(unauthorized)" in llm.run([digest()]).problems[0]
