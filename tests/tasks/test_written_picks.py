"""Written work, from its file to the pick, through the command line."""

from tests.fleet import record
from tests.tasks.builders import write

TODO = """\
- [ ] Renew the domain (needs approval)
- [ ] Cache the tide tables
- [ ] Chart the north channel
"""


def test_the_pick_names_its_line_and_a_claim_outlasts_an_edit(fleet):
    fleet.append(*map(record, range(12)))
    fleet.write("TODO.md", TODO)
    assert "For you    Renew the domain (needs approval) (TODO.md:1)" in fleet.run()
    advice = fleet.cli("next", "--claim", "first").output
    assert 'Where: "TODO.md", line 2' in advice
    assert "Renew" not in advice
    assert fleet.cli("tasks").output.startswith("Waiting on you")

    fleet.write("TODO.md", "# Work\n" + TODO.replace("tide tables", "tide tables (slow) #perf"))
    write(fleet.root / "tasks", "buoys", "state: todo", "# Count the buoys\n")
    fleet.run()
    listed = [(task["id"], task["line"], task["needs"]) for task in fleet.json("tasks")]
    assert listed == [
        ("buoys", 1, "agent"),
        ("cache-the-tide-tables", 3, "agent"),
        ("chart-the-north-channel", 4, "agent"),
        ("renew-the-domain", 2, "owner"),
    ]
    advice = fleet.cli("next").output
    assert advice.index("buoys") < advice.index("chart-the-north-channel")
    assert "cache-the-tide-tables" not in advice


def test_an_edit_that_is_not_committed_makes_a_run_due(fleet):
    fleet.append(*map(record, range(12)))
    fleet.write("docs/backlog.md", TODO)
    assert [fleet.json("run")["ran"] for _ in range(2)] == [True, False]
    fleet.write("docs/backlog.md", TODO.replace("[ ] Cache", "[x] Cache"))
    assert fleet.json("run")["recommendation"]["picks"][0]["task"] == "chart-the-north-channel"
