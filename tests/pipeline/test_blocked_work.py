"""A problem that stops a lane keeps it out of the advice, until its owner clears it."""

from tests.fleet import record


def offered(fleet):
    return {pick["category"] for pick in fleet.published["picks"]}


def test_a_stopped_lane_is_offered_again_once_its_blocker_is_cleared(fleet):
    def refused(n):
        return record(n, "infrastructure", 0.15, outcome="failed", failure_reason="token expired")

    fleet.append(*(record(n, ("code", "Infrastructure.")[n % 2]) for n in range(20)))
    fleet.append(*map(refused, range(20, 23)))
    fleet.run()
    assert offered(fleet) == {"code"}
    [alert] = (alert for alert in fleet.published["alerts"] if alert["check"] == "blocked_work")
    assert "token expired" in alert["message"]

    fleet.cli("checks", "--accept", "blocked_work")
    fleet.run()
    assert (offered(fleet), fleet.published["blockers"]) == ({"code", "infrastructure"}, [])

    fleet.append(*map(refused, range(23, 26)))
    fleet.run()
    assert offered(fleet) == {"code"}
