import json
import tomllib

from tests.judge.server import Answer, JudgeServer
from tests.review.builders import problem


def test_a_judge_alone_makes_no_review_and_a_schedule_needs_its_own_agreement(harbour):
    fleet = harbour.fleet
    harbour.run()
    harbour.configure("[review]\nevery_hours = 24", trust=False)
    assert "review.every_hours" in fleet.cli("run", expect=2).output
    assert "tracked files, every 24 hours" in fleet.cli("trust", "--deny").output
    harbour.run()
    assert harbour.prompts == []


def test_runs_review_once_a_period_and_only_after_new_work(harbour):
    harbour.configure("[review]\nevery_hours = 48")
    harbour.answer(problems=[problem()])
    harbour.run(5)
    assert len(harbour.prompts) == 1 and harbour.problems()
    harbour.session(5, "Add moon phases", "Computed the lunar cycle.")
    harbour.run(6)
    assert len(harbour.prompts) == 1
    harbour.run(7)
    harbour.run(12)
    assert len(harbour.prompts) == 2


def test_a_run_survives_a_failed_review_and_retries_sooner_only_if_it_was_free(harbour):
    harbour.configure("[review]\nevery_hours = 48")
    harbour.answer("fail: 429 too many requests")
    assert "The last review failed" in harbour.run(5)
    harbour.answer("No JSON today.")
    harbour.run(5.01)
    assert len(harbour.prompts) == 1
    harbour.run(5.1)
    harbour.run(6)
    assert len(harbour.prompts) == 2 and harbour.fleet.status["state"] == "published"


def test_without_a_model_the_command_says_how_to_name_one(fleet):
    assert "--judge claude-code" in fleet.cli("review", expect=2).output
    assert "`codex` was not found" in fleet.cli("review", "--judge", "codex", expect=1).output
    assert not (fleet.root / "trimtab.toml").exists()


def test_an_api_is_asked_once_with_the_reviews_own_schema_and_limit(harbour):
    with JudgeServer() as server:
        server.respond = lambda _: Answer(json.dumps({"problems": [problem()]}))
        harbour.fleet.write("trimtab.toml", f"{server.toml()}\nmax_per_run = 0")
        harbour.fleet.cli("trust", "--yes")
        harbour.review()
    [request] = server.requests
    assert request.body["max_tokens"] == 16_000 and harbour.problems()
    assert "open_work" in request.body["response_format"]["json_schema"]["schema"]["required"]


def test_init_offers_reviews_and_turns_them_on_only_if_asked(fleet):
    def hours():
        return tomllib.loads((fleet.root / "trimtab.toml").read_text())["review"].get("every_hours")

    assert "needs a judge" in fleet.cli("init", "--review", expect=2).output
    assert "trimtab init --review" in fleet.cli("init", "--judge", "codex").output
    assert hours() is None
    assert fleet.json("init", "--review")["review_every_hours"] == hours() == 24
    answers = {it["name"]: it["answer"] for it in fleet.json("trust")["asks"]}
    assert answers == {"judge": "agreed", "review.every_hours": "agreed"}
