"""Builds the brief, which is the text that a model is given to review.

It has what Trimtab already knows, and as much of the workspace's own text as the token limit
allows. A session's *account* is its own text: its journal, transcript excerpts and record.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple, TypeVar

from trimtab.core.redaction import redact
from trimtab.core.session import Session
from trimtab.core.text import one_line, plural, printable, without_tags
from trimtab.inputs.bookkeeping import is_upkeep_file, material_of
from trimtab.review.log import WhatWasRead
from trimtab.review.material import Material, Passage
from trimtab.review.prompt import INSTRUCTIONS
from trimtab.review.quotations import shape

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)

BYTES_PER_TOKEN = 3.5
FEWEST_REPEATS = 3
SUBJECT_WORDS = 4
"""Subjects are grouped together if this many of their first words are the same."""
LINE_CHARS = 220
SHORTEST_LINE_BYTES = 20
SESSION_CHARS = 1100
FILE_CHARS = 2600
SAMPLE_CHARS = 600
LINES_IN_AN_ENTRY = 8
OWN_NOTES_WEIGHT = 3
"""Extra weight for an agent's notes and state, which say more about it than product docs do."""
_RESERVED_BYTES = 700
"""Space kept for the delimiters around the brief, its headings, and the line on what was read."""


class Entry(NamedTuple):
    text: str
    passages: Sequence[Passage] = ()
    """The passages that the entry comes from, used to count what the model was shown."""


class Part(NamedTuple):
    heading: str
    share: int
    """This part's weight when the brief's space is divided among the parts."""
    entries: Iterable[Entry]
    """The part's entries, the most important first."""


def known(heading: str, share: int, lines: Iterable[str]) -> Part:
    """A part in Trimtab's own words."""
    return Part(heading, share, (Entry(f"- {one_line(line, 400)}") for line in lines))


def make_brief(
    material: Material, facts: Sequence[Part], lists: Sequence[str], read: WhatWasRead, tokens: int
) -> tuple[str, WhatWasRead]:
    """The brief, in about `tokens` tokens at most, and a copy of `read` with what it includes.

    `lists` are the files that contain tasks. `read` comes in with only the totals set.
    """
    kept_up = dict.fromkeys(_in_turn(_kept_up(material), lists))
    samples = (path for path in _samples(material) if path not in kept_up)
    on_top = (it for it in material.files if "/" not in it and material_of(it) == "prose")
    pages = (it for it in on_top if it not in kept_up and it.lower() != "readme.md")
    parts = [
        Part("The README's opening", 1, _readme(material)),
        *facts,
        known("The folders with most changes", 2, _folders(material)),
        Part("Commit subjects that recur, with figures ignored", 12, _commit_groups(material)),
        Part("The newest of the other commits", 7, _other_commits(material)),
        Part("Lines that recur in sessions and files", 8, _recurring_lines(material)),
        Part("What sessions say holds them up", 4, _blockers(material)),
        Part("How sessions' accounts begin", 5, _openings(material)),
        Part("Sessions: the newest, the lowest graded, and a spread", 24, _sessions(material)),
        Part("Lists, and the notes that change most", 24, _files(material, kept_up, FILE_CHARS)),
        Part("Samples of new files", 6, _files(material, samples, SAMPLE_CHARS)),
        Part("Other pages at the top", 2, _files(material, pages, SAMPLE_CHARS)),
    ]
    room = int(tokens * BYTES_PER_TOKEN) - len(INSTRUCTIONS.encode()) - _RESERVED_BYTES
    chosen = _share_the_space(parts, room - sum(len(part.heading) for part in parts))
    drawn = [passage for entry in chain(*chosen) for passage in entry.passages]
    shown = {
        "sessions": len({it.session_id for it in drawn if it.session_id and it.kind != "commit"}),
        "commits": len({it.source for it in drawn if it.kind == "commit"}),
        "files": sorted({it.source for it in drawn if it.kind == "file"}),
        "withheld_sessions": len(material.withheld),
    }
    read = read.model_copy(update=shown)
    sections = (
        "\n".join([f"## {part.heading}", *(entry.text for entry in taken)])
        for part, taken in zip(parts, chosen, strict=True)
        if taken
    )
    return "\n\n".join([f"This brief has {read}.", *sections]), read


def estimate_tokens(text: str) -> int:
    return round(len(text.encode()) / BYTES_PER_TOKEN)


def _share_the_space(parts: Sequence[Part], room: int) -> list[list[Entry]]:
    """Choose the entries of each part that fit in `room` bytes.

    The part that has used least of its share goes next, so unused space passes to the others.
    """
    chosen: list[list[Entry]] = [[] for _ in parts]
    used = [0] * len(parts)
    waiting = {place: iter(part.entries) for place, part in enumerate(parts)}
    while waiting:
        place = min(waiting, key=lambda place: used[place] / parts[place].share)
        entry = next(waiting[place], None)
        text = _safe(entry.text) if entry else ""
        size = len(text.encode()) + 1
        if entry is None or sum(used) + size > room:
            del waiting[place]
        else:
            chosen[place].append(entry._replace(text=text))
            used[place] += size
    return chosen


def _safe(entry: str) -> str:
    """Redact an entry again, as paths and authors' names have not been, and neutralise its tags.

    The only `>` characters that are kept are those that start a quoted line.
    """
    return without_tags(redact(printable(entry))).replace("\n› ", "\n> ")


def _folders(material: Material) -> Iterator[str]:
    paths = filter(material.reviewable.allows, material.changes)
    folders = _grouped(paths, lambda path: "/".join(path.split("/")[:-1][:3]) or ".")
    changes = {
        folder: Counter({path: len(material.changes[path]) for path in files})
        for folder, files in folders.items()
    }
    for folder in sorted(folders, key=lambda folder: -changes[folder].total()):
        files, [(path, most)] = folders[folder], changes[folder].most_common(1)
        new = sum(file in material.added for file in files)
        busiest, last = (posixpath.relpath(file, folder) for file in (path, files[0]))
        yield (
            f"{folder}: {plural(len(files), 'file')} changed, {new} of them new; most often "
            f"{busiest} ({most}); last {last}"
        )


def _subject(passage: Passage) -> str:
    return one_line(passage.text.partition("\n")[0], LINE_CHARS)


def _groups_of(passages: Iterable[Passage]) -> list[list[Passage]]:
    groups = _grouped(passages, lambda it: tuple(shape(_subject(it)).split()[:SUBJECT_WORDS]))
    return sorted(groups.values(), key=len, reverse=True)


def _commit_groups(material: Material) -> Iterator[Entry]:
    for group in _groups_of(material.commits):
        if len(group) >= FEWEST_REPEATS:
            # Show the commonest wordings, using the newest commit of each as the example.
            wordings = _grouped(group, lambda commit: shape(_subject(commit))).values()
            examples = sorted(wordings, key=len, reverse=True)[: 1 + len(str(len(group)))]
            heading = f"{plural(len(group), 'commit')}, {_span(group)}"
            text = _quoted(heading, "\n".join(_subject(each[0]) for each in examples))
            yield Entry(text, group)


def _other_commits(material: Material) -> Iterator[Entry]:
    groups = (group for group in _groups_of(material.commits) if len(group) < FEWEST_REPEATS)
    return _by_day(sorted(chain(*groups), key=lambda commit: commit.time, reverse=True))


def _by_day(passages: Sequence[Passage]) -> Iterator[Entry]:
    for day, of_the_day in _grouped(passages, lambda it: f"{it.time:%Y-%m-%d}").items():
        for start in range(0, len(of_the_day), LINES_IN_AN_ENTRY):
            some = of_the_day[start : start + LINES_IN_AN_ENTRY]
            yield Entry(_quoted(day, "\n".join(map(_subject, some))), some)


def _recurring_lines(material: Material) -> Iterator[Entry]:
    """Entries for lines that recur, such as failed calls, blockers and repeated log entries."""
    places: dict[str, list[tuple[Passage, str]]] = defaultdict(list)
    for passage in material.passages:
        is_code = passage.kind == "file" and material_of(passage.source) == "source"
        lines = [] if is_code else passage.text.splitlines()[passage.kind == "commit" :]
        for line in lines:
            words = shape(line[: 2 * LINE_CHARS])
            if len(words.encode()) >= SHORTEST_LINE_BYTES and not line.startswith("#"):
                places[words].append((passage, line))
    repeated = [found for found in places.values() if len(found) >= FEWEST_REPEATS]
    repeated.sort(key=lambda found: -len(found) * min(len(shape(found[0][1])), LINE_CHARS // 2))

    def origin(found: list[tuple[Passage, str]]) -> str:
        passage = found[0][0]
        return posixpath.dirname(passage.source) if passage.kind == "file" else passage.kind

    # One template repeats all of its lines, and must not crowd out the rest.
    for found in _in_turn(*_grouped(repeated, origin).values()):
        passage, line = max(reversed(found), key=lambda pair: pair[0].time)
        sources = {passage.source for passage, _ in found}
        where = f"{plural(len(sources), passage.kind)}, such as " * (len(sources) > 1)
        heading = f"{len(found)} times in {where}{passage.source}"
        yield Entry(_quoted(heading, one_line(line, LINE_CHARS)), [passage])


def _sessions(material: Material) -> Iterator[Entry]:
    commits = _grouped(reversed(material.commits), lambda commit: commit.session_id)
    newest = [it for it in material.sessions if it.id not in material.withheld]
    lowest = sorted((it for it in newest if it.grade is not None), key=lambda it: it.grade or 0)
    # Sorting by bit-reversed index gives an order in which any first few are spread evenly.
    spread = [newest[n] for n in sorted(range(len(newest)), key=lambda n: f"{n:016b}"[::-1])]
    seen: set[str] = set()
    for session in _in_turn(newest, lowest, spread):
        passages = material.accounts.get(session.id) or commits.get(session.id, [])
        text = "\n".join(passage.text for passage in passages)
        # A session that repeats one already shown adds nothing to the counts above.
        if (words := shape(text[:SESSION_CHARS])) and words not in seen:
            seen.add(words)
            whole = Passage("session", session.id, text, session.time, session.id)
            yield Entry(_quoted(_about(session), _ends(text, SESSION_CHARS)), [whole, *passages])


def _about(session: Session) -> str:
    facts = (
        f"Session of {session.time:%Y-%m-%d %H:%M}",
        session.journal_path and f"in {session.journal_path.partition('#')[0]}",
        session.agent and f"by {session.agent}",
        session.grade is not None and f"graded {session.grade:.2f}",
        session.kind != "output" and session.kind,
        session.cost_usd and f"{session.cost_usd:.2f} dollars",
        session.commit_ids and plural(len(session.commit_ids), "commit"),
        session.tool_failures and plural(session.tool_failures, "failed call"),
    )
    return ", ".join(str(fact) for fact in facts if fact)


def _blockers(material: Material) -> Iterator[Entry]:
    said = (
        Passage("session", session.id, text, session.time)
        for session in material.sessions
        if session.id in material.accounts
        for text in session.blockers
    )
    for group in _groups_of(said):
        heading = f"{plural(len({it.source for it in group}), 'session')}, {_span(group)}"
        yield Entry(_quoted(heading, _subject(group[0])))


def _openings(material: Material) -> Iterator[Entry]:
    """The first line of each session's account. Titles are short, so many sessions fit."""
    accounts = (account[0] for account in material.accounts.values())
    titled = (it for it in accounts if len(shape(_subject(it)).split()) > SUBJECT_WORDS)
    return _by_day(
        [group[0] for group in _grouped(titled, lambda it: shape(_subject(it))).values()]
    )


def _readme(material: Material) -> Iterator[Entry]:
    for path in (path for path in material.files if path.lower() == "readme.md"):
        lines = material.files[path].text.splitlines()
        prose = (line for line in lines if not line.lstrip().startswith(("<", "!", "[")))
        yield Entry(
            _quoted(path, _ends("\n".join(prose)[:SAMPLE_CHARS], SAMPLE_CHARS)),
            [material.files[path]],
        )


def _kept_up(material: Material) -> list[str]:
    """The notes and data files that change often, the most important first.

    A file's score is divided by its rank in its folder, so that one folder does not dominate.
    """
    notes = (it for it in material.most_changed if material_of(it) != "source")
    often = (path for path in notes if len(material.changes[path]) >= FEWEST_REPEATS)
    folders = _grouped(often, _folder_of)
    scores = {
        path: material.churn[path] * (OWN_NOTES_WEIGHT if is_upkeep_file(path) else 1) / place
        for paths in folders.values()
        for place, path in enumerate(paths, 1)
    }
    return sorted(scores, key=lambda path: -scores[path])


def _samples(material: Material) -> Iterator[str]:
    """New files to sample, newest first, taken in turn from the folders that gain the most."""
    new = (path for path in material.changes if path in material.added)
    folders = sorted(_grouped(new, _folder_of).values(), key=len, reverse=True)
    return _in_turn(*(paths for paths in folders if len(paths) >= FEWEST_REPEATS))


def _files(material: Material, paths: Iterable[str], chars: int) -> Iterator[Entry]:
    for file in filter(None, map(material.files.get, paths)):
        heading = f"{file.source}, {plural(len(file.text.splitlines()), 'line')}"
        if changes := material.changes.get(file.source):
            heading += f", in {plural(len(changes), 'commit')}, last on {file.time:%Y-%m-%d}"
        if text := _ends(file.text, chars):
            yield Entry(_quoted(heading, text), [file])


def _ends(text: str, chars: int) -> str:
    """Shorten text by cutting out the middle, since a log's newest entries are at one end."""
    lines = (one_line(line, 2 * LINE_CHARS) for line in text.splitlines())
    text = "\n".join(line for line in lines if any(map(str.isalnum, line)))
    return text if len(text) <= chars else f"{text[: chars // 2]}…\n…{text[-chars // 2 :]}"


def _quoted(heading: str, text: str) -> str:
    return "\n> ".join([f"[{one_line(heading, LINE_CHARS)}]", *text.splitlines()])


def _span(passages: Sequence[Passage]) -> str:
    return " to ".join(dict.fromkeys(f"{passages[end].time:%Y-%m-%d}" for end in (-1, 0)))


def _folder_of(path: str) -> str:
    """A key for the file's folder, ignoring dates and numbers. A top-level file has its own."""
    return shape(posixpath.dirname(path) or path)


def _in_turn(*lists: Iterable[T]) -> Iterator[T]:
    return (item for turn in zip_longest(*lists) for item in turn if item is not None)


def _grouped(items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
