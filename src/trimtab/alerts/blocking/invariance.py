"""Checks that boilerplate, reformatting and quotations change no journal's category or grade."""

from collections.abc import Callable, Iterator

from trimtab.core.errors import InputError
from trimtab.core.session import Session
from trimtab.grading.grader import Grader
from trimtab.grading.standalone import grade_raw

_LAYOUT = """\
# {title}

**Date**: 2026-01-05

## Work done

{work}

## Deliverables

- {first}
- {second}
"""
JOURNALS = {
    "a bug fix": _LAYOUT.format(
        title="Fix the date parser",
        work="Fixed a bug in the date parser, and added a regression test for it.",
        first="Commit 4be91c7: fix(parser): accept two-digit years",
        second="Opened PR #42",
    ),
    "a blog post": _LAYOUT.format(
        title="Blog post on retry budgets",
        work="Wrote and edited the blog post, then published the article.",
        first="Published the blog post `posts/retry-budgets.md`",
        second="Commit 91ac3de: docs(blog): publish retry budgets",
    ),
    "an issue sweep": _LAYOUT.format(
        title="Issue triage sweep",
        work="Triaged the open issues, labelled them and closed the duplicates.",
        first="Closed issue #17 as a duplicate",
        second="Commented on issue #21",
    ),
}
_BOILERPLATE = """\
## Assessment

- Friction: 10% noop, 20% blocked, no failures
- The systemd service, monitoring and deployment tooling are all healthy
- PR queue: 7 open; the strategic review and the research backlog are waiting

"""
_QUOTATION = """\
A draft that someone else wrote:

> The deployment failed with a timeout error. Everything is blocked, so there is nothing to do.

"""
CHANGES: dict[str, Callable[[str], str]] = {
    "status boilerplate": lambda text: text.replace("## Work", _BOILERPLATE + "## Work"),
    "a quoted draft": lambda text: text.replace("## Deliv", _QUOTATION + "## Deliv"),
    "a numbered list": lambda text: text.replace("\n- ", "\n1. "),
    "other bullets and heading levels": lambda text: text.replace("\n- ", "\n* ").replace(
        "\n## ", "\n### "
    ),
}


def invariance_problems(grader: Grader) -> Iterator[str]:
    for name, text in JOURNALS.items():
        try:
            plain = grade_raw(grader, journal=text)
        except InputError as error:
            yield f"{name} cannot be read, so nothing can be compared: {error}"
            continue
        if plain.grade is None:
            yield f"{name} gets no grade ({plain.ungraded_reason}), so nothing can be compared"
        for change, apply in CHANGES.items():
            if (changed := _reading(grader, apply(text))) != _described(plain):
                yield f"{change} turns {name} from {_described(plain)} into {changed}"


def _reading(grader: Grader, journal: str) -> str:
    try:
        return _described(grade_raw(grader, journal=journal))
    except InputError as error:
        return f"a skipped file ({error})"


def _described(session: Session) -> str:
    return f"{session.category} at {session.grade}"
