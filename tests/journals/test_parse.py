import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from tests.journals.builders import CODE_SESSION, PATH, entry_of
from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_SEARCHED_ENTRY_CHARS
from trimtab.inputs.journals.parse import Entry, parse_journal, read_journal


@pytest.mark.parametrize(
    ("heading", "role"),
    [
        ("## ✅ What I Did", "execution"),
        ("### Step 3 — Execution", "execution"),
        ("## 2. Work Completed (10 min)", "execution"),
        ("Changes made\n------------", "execution"),
        ("**Accomplishments:**", "execution"),
        ("## TL;DR", "outcome"),
        ("## SESSION SUMMARY", "outcome"),
        ("## Files Created/Modified", "deliverables"),
        ("## 🎯 Objective", "goal"),
        ("## The pager", "body"),
        ("## Fixed the release checklist", "body"),
    ],
)
def test_sections_go_by_many_names(heading, role):
    entry = entry_of(f"# Session 1\n\n{heading}\n\nThe marker sentence.\n")
    assert [s.role for s in entry.sections if "marker" in s.text] == [role]


@pytest.mark.parametrize(
    "heading",
    ["## Next Steps", "## Notes for next session", "**Next:**", "## Step 1: Assessment", "## TODO"],
)
def test_plans_and_routine_are_dropped_with_their_subsections(heading):
    below = "### Actions\n" if heading.startswith("##") else ""
    entry = entry_of(f"# Pager\n\nFixed it.\n\n{heading}\n{below}- Wrote the marker\n")
    assert [section.text for section in entry.sections] == ["Fixed it."]


def test_a_section_includes_its_subsections():
    entry = entry_of("# Pager\n## Work\n### Paging\nFixed it.\n## Aside\nA remark.")
    assert entry.text_of("execution") == "Paging\nFixed it."


@pytest.mark.parametrize("fence", ["```sh\n# Next steps\n```", "- ~~~\n  # Next steps\n  ~~~"])
def test_a_hash_in_a_code_fence_is_no_heading(fence):
    assert entry_of(f"# Pager\n## Work\n{fence}\nFixed it.").text_of("execution") == "Fixed it."


def test_a_rule_straight_under_a_list_makes_no_heading():
    assert entry_of("# Pager\n## Work\n\n- Fixed it\n---\n").text_of("execution") == "Fixed it"


def test_no_break_spaces_are_spaces():
    assert entry_of(CODE_SESSION.replace(" ", "\xa0")) == entry_of(CODE_SESSION)


def test_a_wrapped_line_is_one_statement():
    entry = entry_of("# Pager\n## Work\n- Fixed the pager in\n  `src/pager.py`\n- Added tests")
    assert entry.text_of("execution") == "Fixed the pager in src/pager.py\nAdded tests"


@pytest.mark.parametrize(
    "header",
    [
        "---\nsession_id: 0018\ncategory: Research\nmodel: m-1\nduration: 1h 5m\n---\n# T\n",
        "---\nSession-ID: 0018\nCategory: Research\nModel: m-1\nx: a: b\nduration: 65 min\n---\n",
        "# T\n**Session ID**: 0018\n**Category:** Research\n**Model**: m-1\nDuration: ~65 min",
        "# T\n- **Session:** 0018 | **Category:** Research (deep)\nModel: m-1\nDuration: 1:05:00",
        "# T\n## Session Info\n| Session | 0018 |\n|-|-|\n|Category|Research|\n|Model|m-1|\n"
        "|Duration|3900s|\n",
    ],
)
def test_metadata_is_read_however_it_is_laid_out(header):
    entry = entry_of(f"{header}\n\n## Work\nCompared two caches.")
    assert (entry.session_id, entry.category, entry.model) == ("0018", "Research", "m-1")
    assert entry.duration_seconds == 3900


@pytest.mark.parametrize(
    "field", ["type: autonomous", "category: null", "category:", "category: log"]
)
def test_only_a_work_category_counts_as_declared(field):
    assert entry_of(f"---\n{field}\n---\n# Pager\nFixed it.").category is None


def test_front_matter_that_is_not_yaml_is_read_as_a_header():
    header = 'title: Fix: pager\ncategory: "code"\noutcome: "Fixed it"\ndeliverables:\n  - pager.py'
    entry = entry_of(f"---\n{header}\n---\n## Work\nAdded tests.")
    assert (entry.category, entry.text_of("outcome")) == ("code", "Fixed it")
    assert entry.text_of("deliverables") == "pager.py"


def test_a_missing_title_comes_from_the_file_name():
    entry = entry_of("## Summary\nDone.\n## Work\nFixed it.", "journal/2026-03-04-pager-fix.md")
    assert (entry.title, entry.text_of("outcome")) == ("pager fix", "Done.")


@pytest.mark.parametrize(
    ("text", "path", "reason"),
    [
        ("# Pager\nFixed it.", "journal/templates/day.md", "template"),
        ("# Log for {{date}}\n## Work\n- things", "journal/new.md", "template"),
        ("# Issue draft: pager\n## Description\nIt skips a page.", PATH, "draft"),
        ("Moved to 2026-03-05.md", PATH, "stub"),
        ("# 2026-03-04\n## Work\n## Next steps\n", PATH, "stub"),
        (" \n", PATH, "stub"),
        ("# Journal\nOne file a day.", "journal/README.md", "index"),
    ],
)
def test_a_file_that_holds_no_session_says_why(text, path, reason):
    with pytest.raises(InputError) as raised:
        parse_journal(text, path)
    assert raised.value.reason == reason


def test_a_session_about_a_draft_or_a_template_is_a_session():
    assert entry_of("# Draft: launch post\n## Work\n- Wrote the launch post").deeds
    assert entry_of("# Pager\nFixed it.", "journal/2026-03-04-email-template.md").deeds


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "latin-1"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(tmp_path, encoding, line_end):
    text = f"---\nmodel: café\n---\n{CODE_SESSION}"
    (tmp_path / "a.md").write_bytes(text.replace("\n", line_end).encode(encoding))
    assert read_journal(tmp_path / "a.md", PATH) == parse_journal(text, PATH)


@pytest.mark.parametrize(
    "line",
    [
        "ghp_" + "hunter2x" * 4,
        "sk_live_hunter2xyz",
        "**password**: hunter2xyz",
        "Bearer hunter2xyz",
        "https://me:hunter2xyz@example.com",
        "\n-----BEGIN PRIVATE KEY-----\nHunter2xyz\n-----END PRIVATE KEY-----",
    ],
)
def test_no_credential_is_stored(line):
    text = "".join(f"## Day {n} {line}\n### Deliverables\n- Committed {line}\n" for n in (1, 2))
    assert b"hunter2x" not in orjson.dumps(parse_journal(text, PATH)).lower()


def test_an_entry_stays_small_however_long_the_journal():
    lines = "".join(f"- Fixed {'a' * (n % 90)} in src/m{n}.py\n" for n in range(2000))
    entry = entry_of(f"# Big\n## Work\n{lines}## Deliverables\n- PR #9\n- {'x ' * 50_000}")
    assert len(entry.text) <= MAX_SEARCHED_ENTRY_CHARS
    assert len(orjson.dumps(entry)) - len(orjson.dumps(entry.text)) < 12_000
    assert ("pr_opened", "9") in [(deed.kind, deed.name) for deed in entry.deeds]


FRAGMENTS = st.sampled_from(
    [
        *("# ", "## ", "---\n", "===\n", "```", "yaml\n", "\n", "\n\n", "- [x] ", "> ", "|", "**"),
        *(
            "Session 2",
            "Day ²",
            "2026-03-04",
            "31/02/2026",
            " 25:61",
            " 9:30 pm +99",
            " A/B",
            "<!--",
        ),
        *("Date: ", "outcome: ", "Work", "Commits", "Fixed ", "merged 3 PRs", "a.py", "9999999999"),
        *("\ud800", "İ", "\x00"),
    ]
)


@given(st.lists(FRAGMENTS | st.text(max_size=5), max_size=40).map("".join), FRAGMENTS)
def test_any_text_is_refused_by_name_or_gives_entries_that_can_be_stored(text, name):
    try:
        entries = parse_journal(text, f"journal/{name}.md")
    except InputError as error:
        assert error.reason in ("stub", "template", "draft", "index")
        return
    assert TypeAdapter(list[Entry]).validate_json(orjson.dumps(entries)) == entries
    assert len({entry.anchor for entry in entries}) == len(entries) > 0


def test_the_name_of_a_column_declares_nothing():
    assert (
        entry_of("# Posts\n\n| Category | Count |\n|---|---|\n| Replies | 4 |\n").category is None
    )
