"""A running log costs only its new entries."""

import pytest

from tests.git.builders import entry
from trimtab.inputs.journals import parse

ENTRIES = [entry(f"2026-03-0{1 + n // 4}", f"Mended part {n // 2} of it.") for n in range(13)]


@pytest.mark.parametrize("order", [list, reversed])
def test_only_the_new_entry_is_parsed_and_the_result_is_that_of_a_rebuild(order):
    def read(entries, known):
        return parse.parse_with_sources("".join(order(entries)), "log.md", parse.UTC, known)

    known = dict(read(ENTRIES[:-1], {}))
    appended = read(ENTRIES, known)
    assert appended == read(ENTRIES, {})
    assert sum(source not in known for source, _ in appended) == 1


def test_a_run_parses_and_grades_only_the_new_entry(fleet, monkeypatch):
    fleet.write("journal/log.md", "".join(ENTRIES[:-1]))
    fleet.run()
    parsed, parse_entry = [], parse._entry
    monkeypatch.setattr(parse, "_entry", lambda *a: parsed.append(a[0]) or parse_entry(*a))
    fleet.write("journal/log.md", "".join(ENTRIES))
    [grades] = fleet.materialise().asset_materializations_for_node("grades")
    assert [title for title in parsed if title.startswith("2026-03-0")] == ["2026-03-04"]
    assert grades.metadata["graded_now"].value == 1
