"""Takes a session's job name, agent name and headline from its commits."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from trimtab.inputs.bookkeeping import is_upkeep, material_of
from trimtab.inputs.git.authors import has_machine_name
from trimtab.inputs.git.clues import Revision
from trimtab.inputs.git.marks import harness_of
from trimtab.inputs.git.subjects import without_run_tag
from trimtab.inputs.harnesses import HARNESSES

# A harness name as short as `pi` is left out, since it may be a computer's name in an address.
_MACHINE_WORDS = {"agent", "agents", "bot", *(it.name for it in HARNESSES if len(it.name) > 2)}
_LOGIN = re.compile(r"<\d+\+([^@]+)@users\.noreply\.github\.com>")


class Names(NamedTuple):
    job: str | None = None
    author: str | None = None
    """The git author's name, set only if it is an agent's own name."""
    headline: str | None = None
    """The subject of its largest commit, ignoring templated, scripted and bookkeeping commits."""


def telling_authors(history: Sequence[Revision]) -> set[str]:
    """The git authors whose names identify an agent.

    A harness's generic name counts only if there are several such authors to tell apart.
    """
    authors = {commit.author for commit in history if commit.by_agent and not commit.is_automatic}
    machines = set(filter(_is_a_machine, authors))
    return {author for author in machines if len(machines) > 1 or not harness_of(author)}


def _is_a_machine(author: str) -> bool:
    """Whether the author's name or address, such as `nova@agents.example.com`, is a program's."""
    address = re.findall(r"[a-z]+", author.rpartition(" <")[2].lower())
    return bool(has_machine_name(author) or harness_of(author) or _MACHINE_WORDS & set(address))


def _name_of(author: str) -> str:
    """The author's name. For a harness's GitHub app it is the login, so that the app's commits and
    its squashes get the same name."""
    name = author.partition(" <")[0]
    login = _LOGIN.search(author) if harness_of(name) else None
    return (login[1] if login else name).removesuffix("[bot]")


def names_of(commits: Sequence[Revision], authors: Collection[str]) -> Names:
    jobs = Counter(commit.job for commit in commits if commit.job)
    own = (_name_of(commit.author) for commit in commits if commit.author in authors)
    worded = [c for c in commits if not (c.template or c.is_automatic or is_upkeep(c.subject))]
    return Names(
        job=jobs.most_common(1)[0][0] if jobs else None,
        author=next(own, "") or None,
        headline=without_run_tag(max(worded, key=_size).subject) if worded else None,
    )


def _size(commit: Revision) -> tuple[bool, int, int]:
    has_source = any(material_of(path) == "source" for path in commit.paths)
    return has_source, sum(commit.lines), len(commit.paths)
