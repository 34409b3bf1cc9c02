"""A commit that moves an old entry to an archive is not that session's."""

from tests.git.builders import AGENT, entry
from tests.git.test_boundaries import code, words

ARCHIVE = "journal/archive.md"


def test_a_numbered_run_keeps_the_commit_in_which_it_archives_an_earlier_entry(repo):
    entries = [entry(f"2026-03-0{n + 2} session {n + 1}", f"{words(n)}.") for n in range(7)]
    subjects = [f"session {n + 1}: {words(n)}" for n in range(7)]
    for n, subject in enumerate(subjects):
        pages = {"MEMORY.md": entries[n]} | ({ARCHIVE: "".join(entries[:n])} if n else {})
        repo.commit(1440 * n + n * n * 7, subject, code(n) | pages, AGENT)
    repo.commit(20000, "Tidy", code(9) | {"MEMORY.md": "", ARCHIVE: "".join(entries)}, AGENT)
    assert repo.subjects() == [[subject] for subject in (*subjects, "Tidy")]


def test_a_commit_that_only_moves_entries_goes_to_none_of_them(repo):
    old = entry("2026-03-02 09:00 Otters") + entry("2026-03-02 12:00 Herons")
    repo.commit(180, "Notes", {"MEMORY.md": old})
    repo.commit(5000, "Make room", {"MEMORY.md": "", ARCHIVE: old})
    assert repo.subjects() == [[], []]


def test_an_entry_with_too_early_a_date_keeps_the_work_committed_with_it(repo):
    repo.commit(5000, words(1), code(1) | {"journal/2026-03-02.md": entry("Otters")}, AGENT)
    assert repo.subjects() == [[words(1)]]
