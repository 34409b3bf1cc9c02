"""Finds work that changes no file, such as a PR review, in commit subjects and journal text."""

import re
from collections.abc import Sequence

from trimtab.core.evidence import Evidence
from trimtab.inputs.journals.deeds import deeds_in
from trimtab.inputs.journals.statements import Statement

_PREFIX = re.compile(r"^(?:\[[^\]]*\] |(?!review)[^:]{1,30}: )", re.IGNORECASE)
_REQUEST = (
    r"(?:(?:the|an?|upstream|[\w.-]+/[\w.-]+(?:'s)?) ){0,2}[\[`*]*"
    r"(?:(?:pr|mr|(?:pull|merge) request)\b|[\w.-]+/[\w.-]+ ?[#!]\d|\S+/(?:pull|merge_requests)/\d)"
)
_NAMES_A_REVIEW = re.compile(rf"(?:code )?review(?:ed)?(?: of|(?:\(\S+\))?:)? {_REQUEST}", re.I)
_TELLS_OF_A_REVIEW = re.compile(
    rf"(?:^|[.:] |\b(?:i|and) )[\W_]{{0,4}}reviewed {_REQUEST}", re.I | re.M
)
_VERDICT = re.compile(
    r"\w\.[a-z]{1,5}`?(?::|,? line )\d|\b(?:found|flagged|caught|spotted|pointed out) (?!no)"
    r"|\brequest(?:ed|ing)? changes\b|\bchanges requested\b",
    re.IGNORECASE,
)


def unseen_work(headlines: Sequence[str], text: str = "") -> Evidence:
    """The evidence of such work in `headlines` (commit subjects and titles) and in `text`.

    Each kind of work counts at most once, since these sources repeat each other.
    """
    bare = [_PREFIX.sub("", headline) for headline in headlines]
    kinds = {deed.kind for line in bare for deed in deeds_in(Statement("execution", line))}
    reviewed = any(map(_NAMES_A_REVIEW.match, bare)) or bool(_TELLS_OF_A_REVIEW.search(text))
    return Evidence(
        prs_opened=int("pr_opened" in kinds),
        published=int("published" in kinds),
        interactions=int(reviewed or not kinds.isdisjoint(("interaction", "issue_filed"))),
        findings=int(reviewed and any(map(_VERDICT.search, (*headlines, text)))),
    )
