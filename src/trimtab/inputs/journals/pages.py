"""Merges the journal files (*pages*) of a session that wrote several.

The pages share a folder of their own, or a session number, as `run-7-plan.md` and `run-7-log.md`
do.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from trimtab.core.limits import MAX_SEARCHED_ENTRY_CHARS
from trimtab.inputs.journals.digest import MAX_DEEDS
from trimtab.inputs.journals.entry import Entry, Section
from trimtab.inputs.journals.moments import read_path
from trimtab.inputs.journals.splitting import counts_sessions

MAX_PAGES = 20
_OF_THE_WHOLE = frozenset({"idle", "dead", "notice", "outage", "watched_ci"})
"""Stances (claims about how a session went) that apply only if every page has them."""
_A_PERIOD = re.compile(r"(?i)(?:\d{4}|\d\d?)(?:[-_.]?[wq]?\d\d?){0,2}|(?:day|week|sprint)\W?\d+")
_UP_TO_NUMBER = re.compile(r"(?i).*?(?:session|cycle|run|iteration)[-_ ]?\d+(?=[-_ ][^\W\d])")


def is_a_page(file: PurePosixPath) -> bool:
    """Whether the file may be one page of its folder's session.

    It is not if its name has a date or a session number, or the folder is a period such as a month.
    """
    is_a_period = _A_PERIOD.fullmatch(file.parent.name) and not counts_sessions(
        f"{file.parent.parent.name.removesuffix('s')} {file.parent.name}"
    )
    is_its_own = read_path(file.name).day or counts_sessions(file.stem)
    return bool(file.parent.name) and not (is_a_period or is_its_own)


def shared_by_pages(path: str) -> str | None:
    """The path prefix that this file would share with the other pages of its session, if any.

    It is a folder with a final slash, or a path such as `logs/run-7`. `sessions.sql` decides
    whether the files that share it really are one session.
    """
    file = PurePosixPath(path)
    if numbered := _UP_TO_NUMBER.match(file.name):
        return str(file.parent / numbered[0])
    return f"{file.parent}/" if is_a_page(file) else None


def with_pages(first: Entry, others: Sequence[Entry]) -> Entry:
    pages = [first, *others[: MAX_PAGES - 1]]
    roles = dict.fromkeys(section.role for page in pages for section in page.sections)
    texts = {role: filter(None, [page.text_of(role) for page in pages]) for role in roles}
    stances = dict.fromkeys(stance for page in pages for stance in page.stances)
    return replace(
        first,
        sections=tuple(Section(role, "\n".join(parts)) for role, parts in texts.items()),
        text="\n".join(page.text for page in pages)[:MAX_SEARCHED_ENTRY_CHARS],
        deeds=tuple(dict.fromkeys(deed for page in pages for deed in page.deeds))[:MAX_DEEDS],
        stances=tuple(
            stance
            for stance in stances
            if stance not in _OF_THE_WHOLE or all(stance in page.stances for page in pages)
        ),
        blockers=tuple(dict.fromkeys(line for page in pages for line in page.blockers)),
        line_hashes=tuple(dict.fromkeys(line for page in pages for line in page.line_hashes)),
    )
