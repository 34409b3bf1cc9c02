"""Finds failures and waits that are reported repeatedly in journals, notes, logs and commits."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from trimtab.inputs.bookkeeping import material_of
from trimtab.inputs.journals.wording import split_sentences
from trimtab.insights.recurring.blockers import wait
from trimtab.insights.recurring.errors import failure
from trimtab.insights.recurring.evidence import FEWEST_TIMES, History
from trimtab.insights.recurring.grouping import group_similar, usual_words
from trimtab.insights.recurring.recurrence import (
    Occurrence,
    Recurrence,
    in_typical_words,
    merge_into,
    recurs,
)
from trimtab.insights.recurring.trouble import (
    HELD_UP,
    is_for_the_owner,
    reports_trouble,
    subject_of,
)

ALIKE = 0.55
TOGETHER = 0.6
REPORTS_PER_COINCIDENCE, MOST_BY_CHANCE = 150, 6
LONG_SENTENCE = 12
"""A sentence with at least this many words that recurs exactly is taken to be a copy."""
_WHEN = re.compile(r"(?i)\d{4}-\d\d-\d\d[T ]?[\d:]*|\b(?:day|cycle|session|run) #?\d+")


def find_reports(history: History) -> Iterator[Recurrence]:
    reports = sorted(_reports(history), key=lambda each: each.time)
    groups = group_similar(reports, lambda each: each.words, ALIKE)
    # A few wordy sessions share as much by chance as many terse ones.
    by_chance = min(FEWEST_TIMES + len(reports) // REPORTS_PER_COINCIDENCE, MOST_BY_CHANCE)
    fewest = max(history.beyond_chance, by_chance)
    recurring = (_recurrence(group, history) for group in groups if recurs(group, fewest))
    found: list[Recurrence] = []
    for new in sorted(recurring, key=lambda each: -len(each.events)):
        if new.topic and len(new.events) >= fewest:
            merge_into(found, new, _is_a_detail)
    return iter(found)


def _recurrence(group: Sequence[Occurrence], history: History) -> Recurrence:
    topic = usual_words([subject_of(each.text) for each in group])
    if 2 * sum(bool(HELD_UP.search(each.text)) for each in group) <= len(group):
        failures = list(_first_tellings(group))
        found = failure(f"Keeps failing: {in_typical_words(failures)}", failures, topic)
        return replace(found, needs_owner=True) if is_for_the_owner([group[-1].text]) else found
    return wait(group, topic, history)


def _is_a_detail(whole: Recurrence, part: Recurrence) -> bool:
    """Whether `part` is just another line of the same report as `whole`, as they occur together."""
    if len(whole.events & part.events) < TOGETHER * len(part.events):
        return False
    ours, theirs = (usual_words([it.words for it in each.occurrences]) for each in (whole, part))
    has_the_same_sign = bool((ours & theirs) - whole.topic - part.topic)
    return has_the_same_sign or 2 * len(part.events) >= len(whole.events)


def _reports(history: History) -> Iterator[Occurrence]:
    for evidence in history.sessions:
        session = evidence.session
        # Skip sessions with a transcript of their tool calls: `errors` reads their failures there.
        if not (session.tool_calls and session.transcript_path):
            for text in _troubles_in((*evidence.sentences, *session.blockers)):
                if text != evidence.failure_reason:
                    yield Occurrence.in_session(evidence, text)
    for commit in history.commits:
        if reports_trouble(commit.subject):
            yield Occurrence.in_commit(commit)
        for line in commit.noted:
            for text in _troubles_in(split_sentences(line.text)):
                yield Occurrence.in_commit(commit, line._replace(text=text))


def _troubles_in(sentences: Iterable[str]) -> Iterator[str]:
    said = list(sentences)
    return (it for n, it in enumerate(said, 1) if reports_trouble(it, " ".join(said[n : n + 2])))


def _first_tellings(group: Sequence[Occurrence]) -> Iterator[Occurrence]:
    """The first report of each failure. One with the same date, or a copy of it, is a repeat."""
    told: set[object] = set()
    for each in group:
        went_badly = each.by.produced_nothing if each.by else material_of(each.file) != "prose"
        is_a_copy = not went_badly and len(each.text.split()) >= LONG_SENTENCE
        event = tuple(_WHEN.findall(each.text.lower())) or (each.text if is_a_copy else each.event)
        if event not in told:
            told.add(event)
            yield each
