"""Finds loops: groups of similar sessions, or of a script's commits, that produce little."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

from trimtab.core.text import one_line
from trimtab.inputs.git.habits import SAYS_AGENT
from trimtab.insights.recurring.evidence import History, SessionEvidence
from trimtab.insights.recurring.grouping import group_similar, usual_words, wording
from trimtab.insights.recurring.recurrence import Occurrence, Recurrence, in_typical_words
from trimtab.insights.recurring.trouble import DID_NOTHING, has_sign_of_trouble, subject_of

FEWEST_IN_A_LOOP = 4
MOSTLY = 0.65
SAME_REPORT = 0.7
SAME_REPORT_WITHOUT_FILES = 0.9
FEWEST_PHRASES = 3
LATELY = timedelta(days=7)
_IDLE = (
    "Give these sessions new work, or start them less often. A scheduler can run `trimtab next "
    "--should-run` first, which fails if nothing is worth doing."
)
_FAILING = "Read the log of the latest run. Its model, key or script may be failing."
_BUSY = (
    "Find out why each session repeats the last. Its prompt may ask for it, or a task may never "
    "have been closed."
)


def find_loops(history: History) -> Iterator[Recurrence]:
    fewest = max(FEWEST_IN_A_LOOP, history.beyond_chance)
    sessions = [each for each in history.sessions if not _is_a_quiet_watch(each)]
    by_agent = Counter(each.session.agent for each in history.sessions)
    empty_ones = sum(each.produced_nothing for each in history.sessions)
    others_produce = empty_ones < MOSTLY * len(history.sessions)
    for said in (_title, _subjects):
        for family in group_similar(sessions, lambda each: wording(said(each))):  # noqa: B023
            if len(family) < fewest or (others_produce and _is_a_job(family, by_agent)):
                continue
            empty = [each for each in family if each.produced_nothing]
            if len(empty) >= max(fewest, MOSTLY * len(family)):
                yield _loop("Many sessions do the same thing and produce little", empty, said)
            elif len(same := _near_identical(family)) >= fewest:
                yield _loop("Near-identical sessions", same, said)
    skips = [
        it for it in history.commits if not (it.by or it.work) and DID_NOTHING.search(it.subject)
    ]
    for group in group_similar(map(Occurrence.in_commit, skips), lambda each: each.words):
        if len(group) >= fewest:
            title = f"Runs that start and do nothing: {in_typical_words(group)}"
            yield Recurrence("loop", title, group, _IDLE, needs_owner=True)
    yield from _empty_runs(history, fewest)


def _empty_runs(history: History, fewest: int) -> Iterator[Recurrence]:
    """Find empty commits that mark the start of an agent's run, where few sessions follow them."""
    marks = [
        it
        for it in history.commits
        if not (it.by or it.paths or DID_NOTHING.search(it.subject))
        and SAYS_AGENT.search(it.subject)
    ]
    recent = (it for it in marks if marks[-1].time - it.time <= LATELY)
    for group in group_similar(map(Occurrence.in_commit, recent), lambda each: each.words):
        began = min(each.time for each in group)
        if len(group) >= max(fewest, 2 * sum(it.session.time >= began for it in history.sessions)):
            title = f"Runs start, and then commit no work: {in_typical_words(group)}"
            yield Recurrence("loop", title, group, _FAILING, needs_owner=True)


def _title(evidence: SessionEvidence) -> str:
    return evidence.session.title or " ".join(evidence.sentences[:2])


def _subjects(evidence: SessionEvidence) -> str:
    return "; ".join(evidence.session.commit_subjects)


def _near_identical(family: Sequence[SessionEvidence]) -> list[SessionEvidence]:
    """The largest group of sessions that changed the same files and reported in the same words.

    The files must match because a template can report different work in the same words.
    """
    [(files, _)] = Counter(each.files for each in family).most_common(1)
    reported = (it for it in family if it.files == files and len(it.phrases) >= FEWEST_PHRASES)
    alike = SAME_REPORT if files else SAME_REPORT_WITHOUT_FILES
    return next(iter(group_similar(reported, lambda each: each.phrases, alike)), [])


def _is_a_quiet_watch(evidence: SessionEvidence) -> bool:
    """Whether this is a monitoring session that found nothing wrong. Those are meant to repeat."""
    session = evidence.session
    is_a_watch = session.category == "monitoring" and session.kind == "restraint"
    return is_a_watch and not has_sign_of_trouble(session.title)


def _is_a_job(family: Sequence[SessionEvidence], by_agent: Counter[str | None]) -> bool:
    """Whether these sessions are the normal routine of one agent among several.

    They are if they are most of what it does, such as keeping notes, and few mention trouble.
    """
    [(agent, count)] = Counter(each.session.agent for each in family).most_common(1)
    troubled = sum(has_sign_of_trouble(each.session.title) for each in family)
    is_all_it_does = agent and len(by_agent) > 1 and count >= MOSTLY * by_agent[agent]
    return bool(is_all_it_does) and 2 * troubled < len(family)


def _occurrence(evidence: SessionEvidence, text: str) -> Occurrence:
    """An occurrence for the text. If the text is a commit's subject, its source is that commit."""
    session, occurrence = evidence.session, Occurrence.in_session(evidence, text)
    if len(session.commit_ids) == len(session.commit_subjects):
        for commit, subject in zip(session.commit_ids, session.commit_subjects, strict=True):
            if subject in text or subject.startswith(text.removesuffix("…")):
                return occurrence._replace(text=subject, source=commit[:7])
    return occurrence


def _loop(
    lead: str, family: Sequence[SessionEvidence], said: Callable[[SessionEvidence], str]
) -> Recurrence:
    occurrences = [_occurrence(each, said(each)) for each in family]
    is_idle = family[-1].produced_nothing
    [agent, *others] = {each.session.agent for each in family}
    if agent and not others:
        lead += f" (agent “{one_line(agent, 40)}”)"
    return Recurrence(
        "loop",
        f"{lead}: {in_typical_words(occurrences)}".removesuffix(": "),
        occurrences,
        _IDLE if is_idle else _BUSY,
        needs_owner=is_idle,
        topic=usual_words([subject_of(each.text) for each in occurrences]),
    )
