from trimtab.grading.grader import Grader
from trimtab.grading.standalone import session_of
from trimtab.inputs.journals.parse import parse_journal
from trimtab.settings import Settings

SETTINGS = Settings.model_construct()
PATH = "journal/2026-03-04.md"

CODE_SESSION = """\
# Session 41

**Date**: 2026-03-04 09:30 UTC

## Work done
- Fixed the off-by-one in the pager, in `src/pager.py`
- Added tests for empty pages

## Deliverables
- fix(pager): count the last page (4be91c2)
- PR #77: pager fix
"""


def entry_of(text, path=PATH, **options):
    [entry] = parse_journal(text, path, **options)
    return entry


def graded(text, recurring=frozenset()):
    return Grader(SETTINGS).grade(
        session_of(SETTINGS, PATH, journal=entry_of(text), recurring=recurring)
    )


def category_and_grade(text, recurring=frozenset()):
    result = graded(text, recurring)
    return result.category, result.grade
