from tests.fleet import FIX, record, script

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
