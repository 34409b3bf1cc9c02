"""Extracts deeds from one statement (a sentence or list item) of a journal.

A *deed* is something that the session says it did: "Opened PR #7" gives `Deed("pr_opened", "7")`.
Plans, denials and other people's work are not deeds.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from trimtab.inputs.journals import wording as says
from trimtab.inputs.journals.entry import BUILT, STATE_FILE, Deed, DeedKind
from trimtab.inputs.journals.statements import Statement

_MAX_COUNT = 6
_MAX_LENGTH = 600
_VERB_CUES = says.VERBS | {"written", "anchored"}
_DOCUMENTS = frozenset({"report", "output"})
_SENDING = ("posted", "published", "sent", "written")
_CUES = _VERB_CUES | {"commit", "commits", "now", "lines", "new", "ships", "lands", "ran", "files"}


def deeds_in(statement: Statement) -> Iterator[Deed]:
    lowered = statement.text[:_MAX_LENGTH].lower()
    words = says.bare_words(lowered)
    if not says.PASSING.isdisjoint(words) and says.VERIFIED.search(lowered):
        yield Deed("verified")
    if statement.part == "background":
        return
    is_listed = statement.part == "deliverables"
    # Most statements report no deed, so check for cue words before the slower parsing.
    if (
        is_listed
        or statement.is_done
        or _lists_findings(statement.label)
        or not _CUES.isdisjoint(words)
    ):
        yield from _reported(statement, is_listed, has_verb=not _VERB_CUES.isdisjoint(words))
    else:
        yield from _other_deed(lowered)
    if not (is_listed or _DOCUMENTS.isdisjoint(words)) and (
        saved := says.SAVED_AS.search(statement.text[:_MAX_LENGTH])
    ):
        yield from (Deed("file", path) for path in _paths(saved[1]))


def _reported(statement: Statement, is_listed: bool, *, has_verb: bool) -> Iterator[Deed]:
    text, label = statement.text[:_MAX_LENGTH], statement.label.lower()
    lowered = text.lower()
    if len(lowered) != len(text):  # An index into one string must be valid in the other.
        text = lowered
    if ": " in text and (tally := says.TALLY.match(lowered)) and tally[2] in _SENDING:
        text = lowered = f"{tally[2]} {tally[3]} {tally[1]}"
    actions = list(_actions(lowered)) if has_verb else []
    verbs = [verb for verb, _, _ in actions]
    commit = _commit(text, lowered, label, is_listed, verbs)
    is_found = _lists_findings(statement.label)
    deeds = [
        # Under "Findings", a change is something seen rather than something made.
        Deed("finding") if is_found and deed.kind == "result" else deed
        for verb, start, end in actions
        for deed in _deeds_of(verb, text[start:end], lowered[start:end], lowered)
    ]
    is_heading = text == statement.label or text.istitle()
    if deeds and is_heading and not lowered.startswith(tuple(verbs)):
        # A heading such as "Version 2 Released" names a topic, unless it points at the work.
        deeds = [deed for deed in deeds if deed.name[:1] not in ("", "?")]
    if actions:
        if actions[0][1] and (path := says.PATH.match(text)):
            # In "`a.md`: added a table", count the file as the deed, and not a separate result.
            is_change = statement.is_done or is_listed or any(d.kind == "result" for d in deeds)
            deeds = [deed for deed in deeds if deed.kind != "result"]
            deeds += [Deed("file", path[0])] * is_change
    elif is_listed:
        deeds += () if says.NOTHING.match(lowered) else _listed(text, lowered, label)
    elif not (is_found or statement.is_done):
        deeds += [*_told_indirectly(lowered)] or _other_deed(lowered)
    elif not says.DENIED.search(lowered[:40]) and text not in statement.label:
        deeds += [Deed("finding")] if is_found else _item(text, lowered)
    elif not is_found:
        deeds += _item(text, lowered) if says.PATH.match(text) else ()
    if (
        has_verb
        and says.ANSWERS_SENT.match(lowered)
        and all(d.kind != "interaction" for d in deeds)
    ):
        deeds = [Deed("interaction", "?0"), *(d for d in deeds if d.kind != "item")]
    if not (commit or deeds) or says.ELSEWHERE.search(f"{label} {lowered}"):
        return
    if not is_listed and says.UNDONE.search(lowered):
        return
    if commit:
        yield commit
    # For a commit listed as a deliverable, the rest of the line is its subject, not more work.
    yield from [d for d in deeds if d.kind.startswith("pr_")] if commit and is_listed else deeds


@lru_cache(maxsize=1024)
def _lists_findings(label: str) -> bool:
    return says.FINDINGS.search(label) is not None


def _other_deed(text: str) -> Iterator[Deed]:
    if says.OTHER_DEED.match(text) and not (
        says.UPKEEP.search(text) or says.ELSEWHERE.search(text)
    ):
        yield Deed("item")


def _told_indirectly(text: str) -> Iterator[Deed]:
    """The deed in an indirect report: "200 new lines", "a cache was added", "it now wraps"."""
    if says.SIZE_OF_WORK.search(text) and not says.DENIED.search(text):
        yield Deed("result")
    elif says.NEW_STATE.search(text) and not (says.NOTHING.match(text) or says.UPKEEP.search(text)):
        yield Deed("item")


def _actions(text: str) -> Iterator[tuple[str, int, int]]:
    """Yields (verb, start, end) for each clause that is led by a verb of finished work."""
    starts = [0, *(found.end() for found in says.CLAUSE_BREAK.finditer(text))]
    verbs: list[tuple[str, int]] = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        lead_in = says.LEAD_IN.match(text, start)
        assert lead_in
        verb, _, rest = text[lead_in.end() :].partition(" ")
        verb = verb.rstrip(":,.")
        if verb in says.VERBS:
            is_denied = (
                says.NOTHING.match(rest)
                or rest.startswith("by ")
                or (start and says.NOTHING.match(text) and not rest)
            )
            verbs.append(("" if is_denied else verb, start))
        elif start == 0 and (passive := says.PASSIVE.match(text[:end].rstrip(" ,;:(—–-"))):
            # "PR #7 opened" reports work; "PR #7 merged" may report anyone's.
            is_own = passive[1] in says.VERBS and passive[1] not in says.AMBIGUOUS_PASSIVES
            if is_own and not says.DENIED.search(text[: passive.end(1)]):
                verbs.append((passive[1], start))
    for index, (verb, start) in enumerate(verbs):
        if verb:
            yield verb, start, verbs[index + 1][1] if index + 1 < len(verbs) else len(text)


def _commit(text: str, lowered: str, label: str, is_listed: bool, verbs: list[str]) -> Deed | None:
    if not (is_listed or verbs or lowered.startswith("commit")):
        return None
    sha = says.HASH.search(lowered)
    conventional = says.CONVENTIONAL.search(text) if ": " in text else None
    committed = "committed" in verbs or ("pushed" in verbs and bool(sha or "commit" in lowered))
    is_named = sha and (
        is_listed
        or lowered.startswith("commit")
        or (
            not says.CHANGE_VERBS.isdisjoint(verbs)
            and lowered[: sha.start()].endswith(("(", "commit ", " in "))
        )
    )
    if not (committed or is_named or (is_listed and conventional and "pr" not in label.split())):
        return None
    subject = conventional[0] if conventional else says.HASH.sub("", text)
    subject = re.sub(r"(?i)^\W*(?:commit(?:ted|s)?|pushed)?\W*", "", subject).strip(' "()|')[:100]
    if (
        says.UPKEEP.search(subject.lower()[:60])
        and not conventional
        and not _is_engineering("", subject)
    ):
        return Deed("upkeep", _upkeep_name(subject.lower()))
    return Deed("commit", sha[0][:7] if sha else "", subject)


def _listed(text: str, lowered: str, label: str) -> Iterator[Deed]:
    """The deeds in an item under "Deliverables". The verb, if any, may come from its heading."""
    verb = next((word for word in label.split() if word in says.VERBS), "")
    if says.PULL_REQUEST.search(f"{label} {lowered[:20]}") and (
        number := says.NUMBER.search(lowered)
    ):
        if "closed" not in f"{label} {lowered}":
            yield Deed("pr_linked" if label in ("pr", "pull request") else "pr_opened", number[1])
    elif verb in ("closed", "filed", "published", "posted") or (verb and says.ISSUE.search(label)):
        yield from _deeds_of(verb, text, f"{label} {lowered}", lowered)
    elif paths := _paths(text):
        yield from (Deed("file", path) for path in paths)
    elif says.UPKEEP.search(lowered):
        yield Deed("upkeep", _upkeep_name(lowered))
    elif "file" in label:
        yield Deed("item")  # It describes a file that is listed beside it.
    elif " " in text and not says.DENIED.search(lowered[:30]):
        yield Deed("commit", subject=text[:100]) if label.endswith("commits") else Deed("result")


def _item(text: str, lowered: str) -> Iterator[Deed]:
    """The deed in an item under "Changes" or "Accomplished" that does not open with a verb."""
    if says.ONLY_LOOKED.match(lowered) or says.UPKEEP.search(lowered):
        return
    if (says.PATH.match(text) or lowered.startswith(("new ", "a new "))) and (
        paths := _paths(text)
    ):
        yield Deed("file", paths[0])
    elif lowered.count(" ") >= 2:
        yield Deed("item")


def _deeds_of(verb: str, text: str, lowered: str, whole: str) -> Iterator[Deed]:
    near = " ".join(lowered.split()[:7])
    if verb in says.FINDING_VERBS:
        yield Deed("finding")
    elif verb == "left" and not says.ANSWER.match(near):
        return
    elif says.UPKEEP.search(near) and not _is_engineering(verb, text):
        # Keep the PR's number, so that it is not counted again if a list of merged PRs repeats it.
        number = says.NUMBER.search(lowered) if verb == "merged" else None
        yield Deed("upkeep", number[1] if number else _upkeep_name(near))
    elif kind := _kind_of(verb, near):
        numbers = (
            says.NUMBER.findall(lowered if "#" in near else near) or says.NUMBER.findall(whole)[:1]
        )
        if not re.search(r"\b(?:prs|requests|issues|tickets)\b|#\d+(?:,| and) (?:pr )?#", near):
            numbers = numbers[:1]
        for name in numbers[:_MAX_COUNT] or _unnamed(near):
            yield Deed(kind, name)
    elif verb in says.CHANGE_VERBS and (paths := _paths(text)):
        yield from (Deed("file", path) for path in paths)
    elif " " in near and (verb in says.RESULT_VERBS or says.FINISHED.match(near)):
        name = BUILT if verb in says.MAKING_VERBS else ""
        yield from (Deed("result", name) for _ in _unnamed(near)[:3])


def _kind_of(verb: str, near: str) -> DeedKind | None:
    about_pr = says.PULL_REQUEST.search(" ".join(near.split()[:4]))
    if verb in ("merged", "landed") and (about_pr or "#" in near):
        return "pr_merged"
    if verb in ("opened", "created", "submitted", "raised", "filed", "sent", "shipped"):
        if about_pr and not says.REMARK.search(near):
            return "pr_opened"
        if says.REMARK.search(near[:30]):
            return "interaction"
        if (verb == "filed" and ("#" in near or "bug" in near)) or says.ISSUE.search(near[:30]):
            return "issue_filed"
    if verb in ("opened", "created") and near.startswith(f"{verb} #"):
        return "interaction"
    if verb == "closed" and not about_pr and ("#" in near or says.ISSUE.search(near)):
        return "issue_closed"
    if verb in ("published", "wrote", "written", "contributed", "left") and says.ANSWER.match(near):
        return "interaction"
    if verb in ("published", "released", "deployed", "tweeted"):
        return "published"
    if verb in ("posted", "tagged", "launched", "shipped") and says.PUBLICATION.search(near):
        return "interaction" if says.REMARK.search(near) and "thread" not in near else "published"
    if verb in ("fixed", "repaired") and says.CI.search(near):
        return "ci_fix"
    if verb in says.ANSWERING_VERBS:
        return "interaction"
    if verb in ("added", "addressed", "resolved") and says.REMARK.search(near[:40]):
        return "interaction"
    return "interaction" if verb == "reviewed" and about_pr and "#" in near else None


def _is_engineering(verb: str, text: str) -> bool:
    """Whether this is real work, as on a program that writes journals, and not note-keeping."""
    return verb in says.BUILDING_VERBS or any(
        not path.endswith(says.NOTE_SUFFIXES)
        for path in _paths(text)
        if verb not in ("re-anchored", "renumbered")
    )


def _upkeep_name(text: str) -> str:
    if re.search(r"journal|log\b|diary|entry|session (?:notes?|summary|report)|comment", text):
        return "journal"
    return STATE_FILE if "file" in text or says.PATH.search(text) else "notes"


def _unnamed(near: str) -> list[str]:
    """Placeholder names for items that have no number: "3 PRs" gives `?0`, `?1` and `?2`.

    A repeated mention gets the same names, so the items are counted once.
    """
    found = says.COUNT.match(near)
    count = (says.NUMBER_WORDS.get(found[1]) or int(found[1])) if found else 1
    return [f"?{index}" for index in range(min(count, _MAX_COUNT))]


def _paths(text: str) -> list[str]:
    """The first file named, and those listed with it. Files named later are only its topic."""
    if "." not in text and "file" not in text:
        return []
    paths: list[str] = []
    end = 0
    for found in says.PATH.finditer(text):
        before = text[end : found.start()]
        if says.ABOUT.search(before.lower()) or (paths and not says.LIST_JOINT.fullmatch(before)):
            break
        if found[0].lower() not in says.NOT_FILES:
            paths.append(found[0])
        end = found.end()
    return paths[:8]
