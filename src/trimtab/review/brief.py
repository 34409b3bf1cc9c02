"""The brief: what Trimtab knows, and as much of the workspace's own text as the limit allows."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple, TypeVar

from trimtab.core.redaction import redact
from trimtab.core.session import Session
from trimtab.core.text import one_line, plural, printable, without_tags
from trimtab.inputs.bookkeeping import material_of
from trimtab.review.log import WhatWasRead
from trimtab.review.material import Material, Passage
from trimtab.review.prompt import INSTRUCTIONS
from trimtab.review.quotations import shape

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)

BYTES_PER_TOKEN = 3.5
FEWEST_REPEATS = 3
SUBJECT_WORDS = 4
"""Commits whose subjects begin with the same words are one group."""
LINE_CHARS = 220
SHORTEST_LINE_BYTES = 20
SESSION_CHARS = 1100
FILE_CHARS = 2600
SAMPLE_CHARS = 600
_RESERVED_BYTES = 700
"""For the fence, the headings and the line that says what was read."""


class Entry(NamedTuple):
    text: str
    files: Sequence[str] = ()
    sessions: int = 0
    commits: Sequence[str] = ()
    """What it shows, for the account of what was read."""


class Part(NamedTuple):
    heading: str
    share: int
    """Of the space, against the other parts' shares."""
    entries: Iterable[Entry]
    """The most wanted first."""


def known(heading: str, share: int, lines: Iterable[str]) -> Part:
    """A part in Trimtab's own words."""
    return Part(heading, share, (Entry(f"- {one_line(line, 400)}") for line in lines))


def make_brief(
    material: Material, facts: Sequence[Part], lists: Sequence[str], read: WhatWasRead, tokens: int
) -> tuple[str, WhatWasRead]:
    """`lists` are the files that hold tasks. `read` has the totals, and comes back filled in."""
    readme = [path for path in material.files if path.lower() == "readme.md"]
    notes = [path for path in material.most_changed if material_of(path) != "source"]
    kept_up = (path for path in _folders_in_turn(notes) if len(material.changes[path]) > 1)
    whole = dict.fromkeys(it for it in _in_turn(kept_up, lists) if it not in readme)
    newest = [path for path in material.changes if path not in whole and path not in readme]
    parts = [
        Part("The README's opening", 1, _files(material, readme, SESSION_CHARS, tail=0)),
        *facts,
        known("The folders with most changes", 3, _folders(material)),
        Part("Commit subjects that recur, with figures ignored", 12, _commit_groups(material)),
        Part("The newest of the other commits", 7, _other_commits(material)),
        Part("Lines that recur in sessions and files", 10, _recurring_lines(material)),
        Part("Sessions: the newest, the lowest graded, and a spread", 24, _sessions(material)),
        Part("Lists, and the files that change most", 26, _files(material, whole, FILE_CHARS)),
        Part("Other new work", 8, _files(material, _folders_in_turn(newest), SAMPLE_CHARS)),
    ]
    room = int(tokens * BYTES_PER_TOKEN) - len(INSTRUCTIONS.encode()) - _RESERVED_BYTES
    chosen = _share_the_space(parts, room - sum(len(part.heading) for part in parts))
    entries = [*chain(*chosen)]
    shown = {
        "sessions": sum(entry.sessions for entry in entries),
        "commits": len({commit for entry in entries for commit in entry.commits}),
        "files": sorted({file for entry in entries for file in entry.files}),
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
    """The part that has least of its share goes next, so what one leaves goes to the others."""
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
    """Redacted once more, as paths and authors' names have not been. Only its marks stay `>`."""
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


def _subject(commit: Passage) -> str:
    return one_line(commit.text.partition("\n")[0], LINE_CHARS)


def _groups_of(commits: Iterable[Passage]) -> list[list[Passage]]:
    groups = _grouped(commits, lambda it: tuple(shape(_subject(it)).split()[:SUBJECT_WORDS]))
    return sorted(groups.values(), key=len, reverse=True)


def _commit_groups(material: Material) -> Iterator[Entry]:
    for group in _groups_of(material.commits):
        if len(group) >= FEWEST_REPEATS:
            # The commonest wordings, each by its newest commit.
            wordings = _grouped(group, lambda commit: shape(_subject(commit))).values()
            examples = sorted(wordings, key=len, reverse=True)[: 1 + len(str(len(group)))]
            heading = f"{plural(len(group), 'commit')}, {_span(group)}"
            text = _quoted(heading, "\n".join(_subject(each[0]) for each in examples))
            yield Entry(text, commits=[commit.source for commit in group])


def _other_commits(material: Material) -> Iterator[Entry]:
    groups = (group for group in _groups_of(material.commits) if len(group) < FEWEST_REPEATS)
    commits = sorted(chain(*groups), key=lambda commit: commit.time, reverse=True)
    for day, of_the_day in _grouped(commits, lambda commit: f"{commit.time:%Y-%m-%d}").items():
        for start in range(0, len(of_the_day), 8):
            some = of_the_day[start : start + 8]
            text = _quoted(day, "\n".join(map(_subject, some)))
            yield Entry(text, commits=[commit.source for commit in some])


def _recurring_lines(material: Material) -> Iterator[Entry]:
    """Failed calls, blockers, and entries that are added again and again all show up here."""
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
        files = [passage.source] * (passage.kind == "file")
        yield Entry(_quoted(heading, one_line(line, LINE_CHARS)), files)


def _sessions(material: Material) -> Iterator[Entry]:
    commits = _grouped(reversed(material.commits), lambda commit: commit.session_id)
    newest = [it for it in material.sessions if it.id not in material.withheld]
    lowest = sorted((it for it in newest if it.grade is not None), key=lambda it: it.grade or 0)
    # Reading each place's binary digits backwards halves the gaps again and again.
    spread = [newest[n] for n in sorted(range(len(newest)), key=lambda n: f"{n:016b}"[::-1])]
    seen: set[str] = set()
    for session in _in_turn(newest, lowest, spread):
        passages = material.accounts.get(session.id) or commits.get(session.id, [])
        text = "\n".join(passage.text for passage in passages)
        # A session that repeats one already shown adds nothing to the counts above.
        if (words := shape(text[:SESSION_CHARS])) and words not in seen:
            seen.add(words)
            files = [passage.source for passage in passages if passage.kind == "file"]
            yield Entry(_quoted(_about(session), _ends(text, SESSION_CHARS)), files, sessions=1)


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


def _files(
    material: Material, paths: Iterable[str], chars: int, tail: float = 0.5
) -> Iterator[Entry]:
    for file in filter(None, map(material.files.get, paths)):
        heading = f"{file.source}, {plural(len(file.text.splitlines()), 'line')}"
        if changes := material.changes.get(file.source):
            heading += f", in {plural(len(changes), 'commit')}, last on {file.time:%Y-%m-%d}"
        yield Entry(_quoted(heading, _ends(file.text, chars, tail)), [file.source])


def _ends(text: str, chars: int, tail: float = 0.5) -> str:
    """A log has its newest entries at one end or the other, so the middle is what is cut."""
    lines = (one_line(line, 2 * LINE_CHARS) for line in text.splitlines())
    text = "\n".join(line for line in lines if any(map(str.isalnum, line)))
    if len(text) <= chars:
        return text
    end = int(chars * tail)
    return f"{text[: chars - end]}…" + f"\n…{text[-end:]}" * bool(end)


def _quoted(heading: str, text: str) -> str:
    return "\n> ".join([f"[{one_line(heading, LINE_CHARS)}]", *text.splitlines()])


def _span(passages: Sequence[Passage]) -> str:
    return " to ".join(dict.fromkeys(f"{passages[end].time:%Y-%m-%d}" for end in (-1, 0)))


def _folders_in_turn(paths: Iterable[str]) -> Iterator[str]:
    """So that one busy folder does not fill a part. Each file at the top counts as a folder."""
    return _in_turn(*_grouped(paths, lambda it: shape(posixpath.dirname(it) or it)).values())


def _in_turn(*lists: Iterable[T]) -> Iterator[T]:
    return (item for turn in zip_longest(*lists) for item in turn if item is not None)


def _grouped(items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
