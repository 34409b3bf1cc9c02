import json
import tomllib

from tests.git.builders import PERSON, at


def inputs(harbour):
    return tomllib.loads((harbour.fleet.root / "trimtab.toml").read_text()).get("inputs")


def test_a_proposal_is_tried_and_shown_and_applied_only_when_the_owner_agrees(harbour):
    fleet = harbour.fleet
    row = {"ts": at(-9000).isoformat(), "summary": "Counted the buoys"}
    files = {
        "attic/2026-02-01.md": "# Dredge the channel\n\nMeasured depths and wrote the survey.\n",
        "attic/samples/ideas.md": "- [ ] Chart the northern reef\n",
        "attic/buoys.jsonl": json.dumps(row) + "\n",
        "TODO.md": "- [ ] Paint the lighthouse door\n",
    }
    harbour.repo.commit(6500, "Sort the attic", files, PERSON)
    proposed = {
        "journals": ["attic/2026-02-01.md", "journal"],
        "records": ["attic/buoys.jsonl"],
        "tasks": ["attic/samples/ideas.md", "src"],
        "agents": ["Person", "Nobody"],
    }
    harbour.run()
    harbour.answer(inputs=proposed)
    shown = fleet.cli("review").output
    for outcome in ("journal entry", "record", "open task", "commit"):
        assert f"would add 1 more {outcome}" in shown
    assert "Dredge the channel" in shown and shown.count("adds nothing") == 3
    assert "trimtab review --apply" in shown and inputs(harbour) is None

    before = fleet.sessions
    fleet.cli("review", "--apply")
    assert inputs(harbour) == {
        "journals": ["journal", "attic/2026-02-01.md"],
        "records": ["attic/buoys.jsonl"],
        "tasks": ["attic/samples/ideas.md", "TODO.md"],
        "git_authors": ["Person"],
    }
    harbour.run()
    assert fleet.sessions.keys() == {*before, "attic/2026-02-01.md"}
    assert fleet.sessions["attic/2026-02-01.md"]["has_record"]
    assert harbour.tasks().keys() == {"Chart the northern reef", "Paint the lighthouse door"}
    assert fleet.json("review", "--apply") == {"applied": {}} and len(harbour.prompts) == 1


def test_no_proposal_leads_outside_the_workspace_or_into_ignored_files(harbour, tmp_path):
    fleet, page = harbour.fleet, "# Dredge the channel\n\nMeasured depths.\n"
    (outside := tmp_path / "outside").mkdir()
    (outside / "2026-02-01.md").write_text(page)
    (fleet.root / "link").symlink_to(outside)
    fleet.write(".gitignore", "private/\n")
    for folder in ("private", "later"):
        fleet.write(f"{folder}/one.md", page)
    paths = [str(outside), "journal/../../outside", "~", "link", "private"]
    proposed = {"journals": paths, "tasks": ["*", ".git", "."]}
    review = harbour.review(inputs=proposed)
    assert [it["is_usable"] for it in review["proposals"]] == [False] * 8
    assert "Dredge" not in json.dumps(review)

    [proposal] = harbour.review(inputs={"journals": ["later"]})["proposals"]
    assert proposal["is_usable"]
    (fleet.root / "later").rename(tmp_path / "away")
    (fleet.root / "later").symlink_to(outside)
    fleet.cli("review", "--apply")
    assert inputs(harbour) is None
