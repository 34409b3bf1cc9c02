"""The shapes in which open work is written, each read from one file."""

import json
from datetime import UTC, datetime

import pytest

from trimtab.core.errors import InputError
from trimtab.inputs.tasks.owner import waits_on_owner
from trimtab.inputs.tasks.written.files import read_items
from trimtab.inputs.tasks.written.later import is_for_later
from trimtab.inputs.tasks.written.likeness import covers, is_same_work

CHECKLIST = """\
# Work

## High priority
- [ ] Cache the tide tables #perf [category: research]
  Done when: a second visit needs no network
  - [x] Measure the slow page
  - [ ] Store the tables on disk
- [x] Print the week's tides
  - [ ] Left over under a finished item

## Later
1. [ ] Translate the harbour names

## Definition of done
- [ ] All tests pass

<!-- - [ ] Commented out for now -->
```
- [ ] Shown as an example in a fence
```
"""
BOARD = """\
# Board

## Active
### Import the buoy readings
Next action: parse the second header row

### Redraw the coast
- **Status:** Resolved

## Parked
### Offer a dark map
It needs new tiles.

## To do
| ID | Task | Priority | Depends on |
|---|---|---|---|
| T-7 | Warn of spring tides | P1 | |
| T-8 | Mail the warnings | low | T-7 |
| ~~T-9~~ | Round the heights | low | |

## Done
- Name the harbours
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="TODO.md", encoding="utf-8", faults=None):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        report = [].append if faults is None else faults.append
        return {item.title: item for item in read_items(tmp_path / name, report)}

    return read


def open_titles(items):
    return [title for title, item in items.items() if item.is_open]


def test_a_checklist_keeps_its_order_nesting_tags_and_lines(read):
    items = read(CHECKLIST)
    whole, part, later = open_titles(items)
    assert (whole, part) == ("Cache the tide tables", "Store the tables on disk")
    assert [items[it].line for it in (whole, part, later)] == [4, 7, 12]
    assert [items[it].priority for it in (whole, part, later)] == [3, 3, 1]
    assert (items[whole].tags, items[whole].category) == (("perf",), "research")
    assert items[whole].has_open_parts
    assert not items[part].has_open_parts


@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (lambda text: text.replace("\n", "\r\n"), "utf-8-sig"),
        (lambda text: text.replace("\n", "\r\n"), "utf-16"),
        (lambda text: text.replace("- [", "* ["), "cp1252"),
        (lambda text: text.replace("- [ ] ", "-\xa0[ ]\xa0"), "utf-8"),
        (lambda text: text.replace("\n  ", "\n\t").replace("[x]", "[X]"), "utf-8"),
        (lambda text: text.replace("- [ ]", "- []"), "utf-8"),
    ],
)
def test_a_checklist_reads_the_same_however_it_was_typed_or_saved(read, change, encoding):
    lines = {title: (it.line, it.state) for title, it in read(CHECKLIST).items()}
    saved = read(change(CHECKLIST), encoding=encoding)
    assert {title: (it.line, it.state) for title, it in saved.items()} == lines


def test_a_board_gives_each_card_and_row_the_state_of_its_column(read):
    items = read(BOARD, "BOARD.md")
    assert {title: item.state for title, item in items.items()} == {
        "Import the buoy readings": "todo",
        "Redraw the coast": "done",
        "Offer a dark map": "someday",
        "Warn of spring tides": "todo",
        "Mail the warnings": "todo",
        "Round the heights": "done",
        "Name the harbours": "done",
    }
    row = items["Mail the warnings"]
    assert (row.id, row.priority, row.requires, row.line) == ("T-8", 1, ("T-7",), 18)


@pytest.mark.parametrize(
    "note",
    [
        "## Next steps\n1. Chart the north channel\n",
        "## Next\nChart the north channel\n",
        "**Next session:**\n- Chart the north channel\n",
        "- Next action: Chart the north channel\n",
        "The south is done. Next: Chart the north channel\n",
        "## 下一步\n- Chart the north channel\n",
        "## Cycle 8\nAll went well.\n\nFor cycle 9, in order:\n1. Chart the north channel\n",
    ],
)
def test_next_steps_are_found_however_they_are_introduced(read, note):
    items = read(f"# Log\n\n## What I did\n- Charted the south channel\n\n{note}", "log.md")
    assert open_titles(items) == ["Chart the north channel"]


@pytest.mark.parametrize(
    "text",
    [
        "## Next steps\n- None\n",
        "## Next steps\n- Continue with the next item in the backlog\n",
        "## Next steps\n- Do not touch the old charts\n",
        "## To do\n- [ ] [Task title]\n- [ ] Example: add a harbour\n- [ ] <description>\n",
        "## Entry template\n### Some title\n- Status: Open\n",
        "## Before each release\n- [ ] Raise the version\n",
        "## Next month's tides\n- High water comes later\n## Done\n- Count the buoys\n",
        "## Partial results\n- Two buoys answered\n## Done\n- Count the buoys\n",
        "| Job | Schedule | Status |\n|---|---|---|\n| Fetch the tides | daily | Active |\n",
        "## In progress\n- **Harbour list COMPLETE:** all are named\n",
        "- [ ] ✅ Shrink the tiles\n",
        "# Roadmap\n> DEPRECATED: this plan was given up\n\n- [ ] Draw it anew\n",
        "## Waiting on the owner\n- Open requests: 0\n",
        "- [ ] Mend the scale (done)\n- [ ] ~~Mend the legend~~\n",
        "# Tasks\nTasks are files.\n\nEach has a state.\n\nThese:\n- new ones\n- old ones\n",
    ],
)
def test_what_only_looks_like_work_is_not_open(read, text):
    assert open_titles(read(text, "TASKS.md")) == []


@pytest.mark.parametrize(
    "heading", ["Email templates", "Example gallery", "Rules engine", "Fixed income module"]
)
def test_a_topic_that_shares_a_word_with_a_label_keeps_its_items(read, heading):
    assert open_titles(read(f"## {heading}\n- [ ] Draw it anew\n")) == ["Draw it anew"]


def test_a_table_may_have_a_column_for_each_state(read):
    items = read("| To do | Done |\n|---|---|\n| Count buoys | Name reefs |\n| Draw map | |\n")
    assert open_titles(items) == ["Count buoys", "Draw map"]


def test_steps_that_are_introduced_as_blocked_wait(read):
    items = read("## Next steps\nThe map is still blocked, for want of:\n1. New coast tiles\n")
    assert [item.state for item in items.values()] == ["waiting"]


@pytest.mark.parametrize(
    "title", ["Add @dataclass", "Paint the sea in #fff", "Ignore `*.pyc` files", "UTF-8 Names"]
)
def test_a_title_loses_no_word(read, title):
    assert list(read(f"- [ ] {title}\n")) == [title.replace("`", "")]


def test_the_parts_of_an_entry_are_numbered_and_linked_within_it(read):
    parts = [QUEUE[0], QUEUE[1] | {"deps": [1]}]
    text = json.dumps([{"id": 4, "title": "Chart it all", "status": "todo", "subtasks": parts}])
    assert [(it.id, it.requires) for it in read(text, "tasks.json").values()] == [
        ("4", ()),
        ("4.1", ()),
        ("4.2", ("4.1",)),
    ]


def test_plain_bullets_are_work_only_in_a_file_that_says_so(read):
    text = "- Chart the north channel\n- Count the buoys\n"
    assert len(read(text, "todo.txt")) == 2
    assert not read(text, "notes.md")


def test_a_page_in_a_folder_of_issues_is_one_item(read):
    page = "---\nstatus: open\npriority: high\n---\n# The map is blank\n- [ ] It loads\n"
    [item] = read(page, "issues/blank.md").values()
    assert (item.title, item.priority, item.line) == ("The map is blank", 3, 5)


QUEUE = [
    {"id": 1, "title": "Count the buoys", "status": "done"},
    {"id": 2, "title": "Zähle die Häfen", "status": "pending", "priority": 5},
    {"id": 3, "title": 'Name the "reefs"', "status": "in_progress", "priority": 4, "deps": [2]},
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("queue.json", json.dumps(QUEUE, indent=2)),
        ("queue.json", json.dumps({"version": 1, "items": QUEUE}, indent="\t")),
        (
            "queue.json",
            json.dumps({"tasks": {it["id"]: it | {"id": ""} for it in QUEUE}}, indent=1),
        ),
        ("queue.jsonl", "\n".join(map(json.dumps, QUEUE))),
        (
            "queue.yaml",
            "- {id: 1, Title: Count the buoys, done: true}\n"
            "- id: 2\n  task: Zähle die Häfen\n  state: todo\n  priority: 5\n"
            "- id: 3\n  name: 'Name the \"reefs\"'\n  state: WIP\n  priority: 4\n  needs: agent\n"
            "  blocked_by: [2]\n",
        ),
    ],
)
def test_a_queue_is_read_whatever_its_format_and_keys(read, name, text):
    items = read(text, name)
    reefs, harbours = (items[title] for title in open_titles(items))
    assert (reefs.id, reefs.state, reefs.requires) == ("3", "active", ("2",))
    assert (harbours.id, harbours.title, harbours.state) == ("2", "Zähle die Häfen", "todo")
    assert "reefs" in text.splitlines()[reefs.line - 1]
    assert "hle die" in text.splitlines()[harbours.line - 1]


def test_a_key_may_give_the_state_of_a_whole_list(read):
    text = json.dumps({"todo": ["Count the buoys"], "done": [{"title": "Name the reefs"}]})
    assert open_titles(read(text, "state.json")) == ["Count the buoys"]


def test_a_later_line_of_a_log_updates_an_item_and_a_bad_line_spoils_only_itself(read):
    faults = []
    text = "\n".join([*map(json.dumps, QUEUE), '{"id": 2, "sta', '{"id": 3, "status": "done"}'])
    assert open_titles(read(text, "queue.jsonl", faults=faults)) == ["Zähle die Häfen"]
    assert [fault.line for fault in faults] == [4]


@pytest.mark.parametrize(("name", "text"), [("q.json", '[\n{"a": }]'), ("q.yaml", "a:\n- [")])
def test_a_broken_queue_is_refused_with_its_line(read, name, text):
    with pytest.raises(InputError) as refusal:
        read(text, name)
    assert refusal.value.line >= 2


@pytest.mark.parametrize(
    ("text", "is_owners"),
    [
        ("Waiting for the owner to renew the domain", True),
        ("Publish the map (needs approval)", True),
        ("Blocked on an API key for the tide service", True),
        ("The operator must accept the new terms", True),
        ("Ask Morgan which harbour comes first", True),
        ("Payments: needs a card from Morgan", True),
        ("等待用户确认预算", True),
        ("Get sign-off from the owner on pricing", True),
        ("Choose the map style (owner decision)", True),
        ("USER ACTION: open an account", True),
        ('Fix the "waiting for approval" banner', False),
        ("Wait for API key validation before drawing", False),
        ("Mail the users whose accounts are pending approval", False),
        ("Add an approval step to the upload form", False),
        ("Rotate the API key in the tests", False),
        ("Errors need human-readable text", False),
        ("Show the owner of each buoy", False),
        ("Waiting for the nightly build", False),
    ],
)
def test_work_waits_on_the_owner_only_if_it_says_so(text, is_owners):
    assert waits_on_owner([text], frozenset({"morgan"})) == is_owners


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ("Caching the tide tables on disk (urgent)", True),
        ("Cache tide tables on disk — the page is slow", True),
        ("Cache the tide tables on disk, part 2", False),
        ("Cache the harbour names on disk", False),
    ],
)
def test_two_wordings_of_one_piece_of_work_are_the_same(other, is_same):
    assert is_same_work("Cache the tide tables on disk", other) == is_same


FORMAT_THEN_ITEMS = """\
# {title}

> {opening}

## Format

Each item has:

- [ ] A sample of an item

---

- [in-progress] [P1] Check the export in the viewer
  - Notes: open it by hand
- [ ] Cache the tide tables
- [See the wiki] for more
"""


def test_items_after_a_section_on_their_format_are_read_and_a_box_may_hold_words(read):
    items = read(FORMAT_THEN_ITEMS.format(title="Queue", opening="Take the top one."), "QUEUE.md")
    assert {title: item.state for title, item in items.items()} == {
        "Check the export in the viewer": "active",
        "Cache the tide tables": "todo",
    }
    assert read("# Queue\n\n## Format\n\nEach item:\n\n- one\n- two\n", "QUEUE.md") == {}


@pytest.mark.parametrize(
    ("name", "opening", "is_owners"),
    [
        ("PROPOSED.md", "Changes that need human approval first.", True),
        ("NEEDS-INPUT.md", "Questions that need human answers.", True),
        ("PROPOSED.md", "Those marked with a star need human approval.", False),
        ("TODO.md", "Releases need human approval.", False),
    ],
)
def test_a_list_may_say_at_its_top_that_it_all_waits_on_the_owner(read, name, opening, is_owners):
    items = read(FORMAT_THEN_ITEMS.format(title="Harbour", opening=opening), name)
    assert items["Cache the tide tables"].for_owner == is_owners


def test_a_sign_off_that_names_no_work_is_no_next_step(read):
    steps = "## Next steps\n1. Move to next high-priority task\n2. Chart the north channel\n"
    assert list(filter(None, read(steps, "STATE.md"))) == ["Chart the north channel"]


@pytest.mark.parametrize(
    ("text", "is_later"),
    [
        ("Launch week (April 20)", True), ("Launch (20 Apr)", True), ("Launch (2026-05-01)", True),
        ("This week (April 11-17)", False), ("Launch (by April 20)", False),
        ("Left over (Dec 20)", False), ("Broken (Feb 31)", False), ("Stock (Market 12)", False),
    ],
)  # fmt: skip
def test_work_may_be_written_down_for_a_later_day(text, is_later):
    assert is_for_later([text], datetime(2026, 4, 11, tzinfo=UTC)) == is_later


@pytest.mark.parametrize("size", [5, 10, 15, 35])
def test_a_name_is_covered_by_exactly_four_fifths_of_its_words(size):
    name = ["x" * (n + 1) for n in range(size)]
    enough = size * 4 // 5
    assert covers(frozenset(name[:enough]), frozenset(name))
    assert not covers(frozenset(name[: enough - 1]), frozenset(name))
