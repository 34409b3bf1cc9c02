from tests.fleet import FIX, script
from tests.judge.server import Answer, JudgeServer, verdict


def test_verdicts_decide_the_grade_are_paid_for_once_and_never_count_as_zero(fleet):
    def respond(request):
        return Answer("9.2e+124") if "garbled" in request.prompt else verdict(0.9)

    fleet.transcript(script("sound", FIX, 0, prompt="Fix the parser."))
    fleet.transcript(script("garbled", FIX, 1, prompt="Fix the garbled output."))
    with JudgeServer(respond) as server:
        fleet.configure(server.toml())
        fleet.run()
        fleet.cli("label", "sound", "cleanup")
        fleet.run("--force")
        assert len(server.requests) == 2
    sound, garbled = fleet.sessions["sound"], fleet.sessions["garbled"]
    assert sound["grade"] == 0.9
    assert (garbled["grade"], garbled["judge_score"]) == (0.6, None)
    assert garbled["judge_failure"]
