"""What a session says is holding work up, in its own words."""

from trimtab.grading.joined import Joined
from trimtab.inputs.journals.blockers import blockers_in, says_stopped


def blockers_of(session: Joined, *, shipped: bool, blocked: bool) -> tuple[str, ...]:
    """One that got its work done and waits for a review is not held up.

    One that was blocked and got nothing done was blocked in its goal.
    """
    journal, transcript, record = session.journal, session.transcript, session.record
    closing = (
        transcript.last_message if transcript else "",
        record.failure_reason if record else "",
    )
    found = [*(journal.blockers if journal else ()), *blockers_in(filter(None, closing))]
    if shipped and not blocked:
        found = list(filter(says_stopped, found))
    elif blocked and not shipped and journal:
        found += journal.text_of("goal").splitlines()[:1]
    return tuple(dict.fromkeys(found))
