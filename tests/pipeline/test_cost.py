from datetime import timedelta

from tests.fleet import FIX, START, record, script
from tests.transcripts.builders import SESSION, Ask, Say, claude, save

PRICES = "[cost.prices]\nhouse = {{ input = {0}, output = {0} }}\n"


def costs(fleet):
    return {name: (row["cost_usd"], row["cost_source"]) for name, row in fleet.sessions.items()}


def test_a_new_price_reaches_records_and_deleted_transcripts_but_not_logged_dollars(fleet):
    fleet.configure()
    file = fleet.transcript(script("gone", FIX, 5, model="house-7b"))
    fleet.append(
        record(0, model="house-7b", cost_usd="$12.50", token_count=900),
        record(1, model="house-7b", input_tokens=400_000, output_tokens=100_000, cost_usd=0),
        record(2, model="house-7b", token_count=900),
    )
    fleet.run()
    unknown = (None, None)
    logged = {"s000": (12.5, "logged"), "s002": unknown}
    assert costs(fleet) == logged | {"s001": unknown, "gone": unknown}
    tokens = fleet.sessions["gone"]["tokens"]
    file.unlink()
    fleet.configure(PRICES.format(2))
    fleet.run()
    assert costs(fleet) == logged | {"s001": (1, "setting"), "gone": (2 * tokens / 1e6, "setting")}


def resumed(fleet, name="long"):
    """A person's session that costs $1 on 2 March, and $6 with another model on the 4th."""
    lines = []
    for day, model, usd in ((0, "small", 1), (2, "large", 6)):
        start = START + timedelta(days=day)
        events = Ask(f"Part {day}."), Say("Done.")
        lines += claude(*events, session=name, start=start, model=model, costUSD=usd)
    save(fleet.root / "transcripts" / f"{name}.jsonl", lines)


def days(fleet, *options):
    rows = fleet.json("stats", "--by", "day", *options)["by_day"]
    return [(row["day"][5:], row["sessions"], row["cost_usd"]) for row in rows]


def test_money_belongs_to_when_it_was_spent_in_every_window(fleet):
    fleet.configure("[selector]\ndaily_budget_usd = 5\n")
    resumed(fleet)
    fleet.append(record(1, cost_usd=0.5))
    fleet.run("--as-of", "2026-03-04T10:00:00Z")
    assert fleet.sessions["long"]["not_steering"] == "interactive"
    assert fleet.published["wait"]["until"] == "2026-03-05T09:00:01Z"
    assert days(fleet) == [("03-02", 2, 1.5), ("03-04", 0, 6)]
    assert days(fleet, "--since", "2026-03-03") == [("03-04", 0, 6)]
    recent = fleet.json("stats", "--since", "2026-03-03")
    assert (recent["cost_usd"], recent["priced"], recent["cost_by_model"]) == (6, 1, {"large": 6})
    assert [row["cost_usd"] for row in recent["by_harness"]] == [6]
    assert 'title="2026-03-04: $6.00' in fleet.state.report.read_text()

    fleet.run("--as-of", "2026-03-04T08:00:00Z")
    assert (fleet.published["wait"], days(fleet)) == (None, [("03-02", 2, 1.5)])
    assert fleet.sessions["long"]["cost_by_model"] == {"small": 1}

    fleet.run()
    assert (fleet.published["wait"], fleet.sessions["long"]["cost_usd"]) == (None, 7)


def test_a_records_dollars_follow_its_transcript_or_else_its_hours(fleet):
    fleet.configure()
    resumed(fleet, SESSION)
    overnight = {"start_time": "2026-03-05T23:00:00Z", "duration_seconds": 4 * 3600}
    fleet.append(record(0, session_id=SESSION, cost_usd=14), record(90, cost_usd=8, **overnight))
    fleet.run()
    assert days(fleet) == [("03-02", 1, 2), ("03-04", 0, 12), ("03-05", 1, 2), ("03-06", 0, 6)]


def test_a_new_price_reaches_a_session_that_is_in_two_files(fleet):
    for name, extra in (("lead", {}), ("helper", {"isSidechain": True, "agentId": "a1"})):
        lines = claude(Ask(f"Go, {name}."), Say("Done."), model="house-7b", **extra)
        save(fleet.root / "transcripts" / f"{name}.jsonl", lines)
    for price in (100, 200):
        fleet.configure(PRICES.format(price))
        fleet.run()
        assert costs(fleet) == {SESSION: (2100 * price / 1e6, "setting")}
