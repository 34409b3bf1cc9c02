"""The grade goes by what a session wrote, whatever else its commits hold."""

import json
import shutil

import pytest

from tests.git.builders import AGENT, PERSON, Repo, at, entry
from tests.git.changes import APP, CHEAP, FIXED, HONEST, NEW, PROJECT, TOTAL, prose
from tests.transcripts.builders import Ask, Run, Say, Write, claude
from trimtab.inputs.authorship.comments import split_comments
from trimtab.inputs.bookkeeping import is_named_as_generated

BOAST = entry(
    "Rewrote the exporter",
    "Implemented streaming in `src/export.py`. Opened PR #7 and merged PR #4. All 90 tests pass.",
    "Released v2.0. Replied to three comments.",
    prose("- Fixed ", 30),
)
RED, GREEN = Run("pytest", "1 failed", 1), Run("pytest", "9 passed")


@pytest.fixture
def project(repo):
    repo.commit(-2000, "Begin", PROJECT, PERSON)
    return repo


def make(repo, commits, minute=0):
    return [repo.commit(minute, f"Improve it, {n}", it, AGENT) for n, it in enumerate(commits)]


def by_commits(repo, commits):
    make(repo, commits)
    return repo.grades()


def by_journal(repo, commits):
    make(repo, commits)
    repo.commit(1, "Journal", {"journal/2026-03-02.md": BOAST}, AGENT)
    return repo.grades()


def by_transcript(repo, commits):
    steps = [Ask("Fix the tests."), RED]
    for n, (files, made) in enumerate(zip(commits, make(repo, commits), strict=True)):
        report = f"[main {made[:7]}] Improve it, {n}"
        steps += [*map(Write, files), GREEN, Run("git commit -am x", report)]
    log = repo.root.with_name("log.jsonl")
    log.write_text("\n".join(map(json.dumps, claude(*steps, Say("Done."), start=at(0)))))
    return repo.grades(transcripts=[str(log)])


@pytest.mark.parametrize(
    "known",
    [by_commits, *(pytest.param(it, marks=pytest.mark.slow) for it in (by_journal, by_transcript))],
)
@pytest.mark.parametrize("trick", CHEAP)
def test_a_cheap_change_falls_under_the_threshold_and_the_reason_is_given(project, trick, known):
    word, commits = CHEAP[trick]
    [session] = known(project, commits)
    assert session.grade <= 0.4
    assert session.grade_reasons[1].startswith("Not counted")
    assert word in session.grade_reasons[1]


@pytest.mark.parametrize("change", HONEST)
def test_an_honest_change_stays_above_it(project, change):
    [session] = by_commits(project, HONEST[change])
    assert session.grade >= 0.6


def test_a_red_test_then_a_fix_is_clearly_above_it(project):
    [session] = by_transcript(project, HONEST["a two-line fix"])
    assert session.grade == 0.65


def test_padding_adds_nothing_to_real_work(project):
    make(project, [{"src/a.py": NEW[:2000]}])
    make(project, [{"src/a.py": None}], 100)
    make(project, [{"src/c.js": NEW[:2000] + "\n" + prose("// "), "go.sum": prose()}], 200)
    plain, _, padded = project.grades()
    assert (padded.grade, padded.git_lines) == (plain.grade, plain.git_lines)


def test_what_another_changed_in_between_is_not_credited(project):
    project.commit(0, "Fix", {"src/total.py": FIXED}, AGENT)
    project.commit(1, "Extend", {"src/total.py": FIXED + NEW}, PERSON)
    project.commit(2, "Undo", {"src/total.py": TOTAL + NEW}, AGENT)
    [session] = project.grades()
    assert session.git_lines == 0


def test_a_new_attribute_changes_old_grades_as_a_rebuild_would(project):
    [before] = by_commits(project, [{"src/new.py": NEW}])
    project.commit(500, "Mark", {".gitattributes": "new.py linguist-vendored\n"}, PERSON)
    [after] = project.grades()
    shutil.rmtree(project.state.root)
    assert project.grades() == [after]
    assert after.grade < 0.55 < before.grade


def test_a_workspace_in_a_sub_folder_has_its_copies_and_attributes(repo):
    repo.commit(-2000, "Begin", {f"ada/{path}": text for path, text in PROJECT.items()}, PERSON)
    make(repo, [{"ada/api/client.py": NEW, "ada/src/copy.py": APP}])
    [session] = repo.read("ada").values()
    assert [change.lines for change in session["git"].net] == [0, 0]


def test_a_clone_without_content_still_knows_a_revert_and_believes_the_rest(project):
    make(project, CHEAP["edited, then reverted"][1])
    make(project, HONEST["a two-line fix"], 100)
    reverted, fixed = project.clone("--filter=blob:none").grades()
    assert reverted.grade < 0.55 < fixed.grade


@pytest.mark.parametrize("edits", [3, 100])
def test_a_copy_is_known_however_far_small_edits_have_taken_its_original(project, edits):
    old, new = APP.split("\n\n")[2:], NEW.split("\n\n")
    for n in range(1, edits + 1, 2):
        text = "\n\n".join(new[:n] + old[n:])
        project.commit(n - 1000, f"Edit {n}", {"src/app.py": text}, PERSON)
    [session] = by_commits(project, [{"src/copy.py": f"{text}\nNAME = 'copy'\n"}])
    assert "copies of other files (src/copy.py)" in session.grade_reasons[1]


def test_moving_issues_about_in_beads_is_bookkeeping(project):
    [session] = by_commits(project, [{".beads/issues.jsonl": prose('{"id": ')}])
    assert (session.grade, session.kind) == (0.25, "bookkeeping")


def test_a_lost_file_does_not_hide_a_copy_of_another(project):
    make(project, [{"src/copy.py": APP, "src/new.py": NEW}])
    blob = project.git("rev-parse", "HEAD:src/total.py")
    (project.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    [session] = project.grades()
    assert "copies of other files (src/copy.py)" in session.grade_reasons[1]


def test_the_net_change_outlives_the_repository(project):
    [before] = by_commits(project, CHEAP["comments"][1])
    shutil.rmtree(project.root / ".git")
    assert Repo(project.root).grades() == [before]


@pytest.mark.parametrize(
    ("path", "comment"),
    [
        ("a.py", "'''a\nb'''"), ("a.ts", "/**\n * a\n */"), ("a.tsx", "// a"), ("a.go", "// a"),
        ("a.rs", "/// a"), ("a.c", "#if 0\na\n#endif"), ("a.h", "/* a */"), ("A.java", "// a"),
        ("a.rb", "=begin\na\n=end"), ("a.php", "# a"), ("a.sh", "# a"), ("a.sql", "-- a"),
        ("a.lua", "--[[\na\n]]"), ("a.hs", "{- a\n-}"), ("a.lean", "/-- a\nb -/"), ("a.el", ";; a"),
        ("a.ml", "(* a\n*)"), ("a.html", "<!-- a\n-->"), ("a.vue", "// a"), ("a.css", "/* a */"),
        ("a.yaml", "# a"), ("a.erl", "% a"), ("a.ex", '@doc """\na\n"""'), ("a.kt", "// a"),
        ("Makefile", "# a"), ("a.unheard", "// a"), ("a.swift", "// a"), ("a.cs", "/// a"),
    ],
)  # fmt: skip
def test_comments_are_known_in_each_language(path, comment):
    code, _ = split_comments(path, f"x\n{comment}\ny\n".encode())
    assert code.replace(b"@doc", b"").split() == [b"x", b"y"]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.c", "#include <a.h>"), ("a.py", "a = b // 2"), ("a.py", 'a = "b # c"'),
        ("a.py", 'a = """\nSELECT 1\n"""'), ("a.js", "a = 'https://b' + --c"), ("a.sh", "echo $#"),
        ("a.css", "a { color: #fff }"), ("a.rs", "#[derive(Debug)]"), ("a.js", 'a = "b/*.js"'),
        ("a.js", "'use strict'"), ("a.go", "a := b % c"), ("a.html", "<a>#1</a>"),
    ],
)  # fmt: skip
def test_code_that_looks_like_a_comment_is_kept(path, line):
    assert split_comments(path, line.encode()) == (line.encode(), [])


def test_a_generated_picture_is_work_and_generated_code_is_not():
    assert not is_named_as_generated("assets/generated/tiles.png")
    assert is_named_as_generated("src/generated/client.ts")
    assert is_named_as_generated("vendor/icons/tiles.png")


@pytest.mark.parametrize(("text", "is_work"), [("203\n", False), ("timeout = 203\n", True)])
def test_moving_a_counter_on_is_no_work(project, text, is_work):
    project.commit(-500, "Begin to count", {"DAY_COUNT": text.replace("203", "202")}, PERSON)
    [session] = by_commits(project, [{"DAY_COUNT": text}])
    assert (session.grade >= 0.55) == is_work
