"""Builds a session's `Evidence` from its steps, counting only what a tool's result proves."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from trimtab.core.evidence import MAX_COMMITS, MAX_FILES, Commit, Evidence, NetChange
from trimtab.inputs.authorship.files import is_test
from trimtab.inputs.transcripts import wording
from trimtab.inputs.transcripts.commits import EVERYTHING
from trimtab.inputs.transcripts.health.signals import Signals
from trimtab.inputs.transcripts.health.tools import FAILURE_STREAK
from trimtab.inputs.transcripts.part import Effects, MadeCommit, Part, Purpose, Step

_CI_QUERIES = ("ci_list", "ci_check", "ci_wait")
_TESTS: tuple[Purpose, ...] = ("tests_passed", "tests_failed")
_REPEATS_THAT_POLL = 3


def evidence_of(team: Sequence[Part], signals: Signals, *, interactive: bool) -> Evidence:
    """The evidence of one session. `team` is its main agent, followed by its sub-agents."""
    lead = team[0]
    calls = [
        step
        for agent in team
        for step in agent.steps
        if step.kind == "call" and step.purpose != "control"
    ]
    effects = [(call, call.effects) for call in calls if call.effects]
    deeds = Counter(deed for _, effect in effects for deed in effect.deeds)
    written, deleted = _written_and_deleted(effects)
    files = [path for path in written if path not in deleted]
    failures = sum(call.status == "failed" for call in calls)
    found_nothing = bool(calls) and wording.says_found_nothing(lead.last_message)
    watched_ci = _only_watched_ci(calls, found_nothing)
    failed = (
        signals.ending == "error"
        or signals.final_failure_streak >= FAILURE_STREAK
        or (signals.gave_up and failures > 0)
    )
    is_a_scan = found_nothing or watched_ci or any(call.purpose == "survey" for call in calls)
    was_asked = wording.is_question(lead.prompt) or (interactive and not calls)
    commits = tuple(_commits(effects)[:MAX_COMMITS])
    return Evidence(
        commits=commits,
        files=tuple(files)[:MAX_FILES],
        net=tuple(_not_counted(effects, commits, written, deleted))[:MAX_FILES],
        prs_opened=deeds["prs_opened"],
        prs_merged=deeds["prs_merged"],
        ci_fixes=int(_committed_after_ci_failed(calls)),
        issues_closed=deeds["issues_closed"],
        published=deeds["published"],
        interactions=deeds["interactions"],
        findings=int(
            bool(calls)
            and not (files or found_nothing or failed or signals.gave_up or lead.is_helper)
            and wording.reports_a_finding(lead.prompt, lead.last_message)
        ),
        tool_calls=len(calls),
        tool_failures=failures - _failures_then_fixed(calls),
        active=bool(calls),
        verified=_tests_passed(calls),
        found_nothing=found_nothing,
        stood_down=found_nothing and wording.gives_a_reason(lead.last_message),
        cut_short=signals.ending in ("interrupt", "unanswered") or any(map(_was_stopped, calls)),
        watched_ci=watched_ci,
        blocked=wording.says_blocked(lead.last_message),
        failed=failed,
        answered=lead.is_helper
        or (was_asked and signals.ending == "reply" and not (is_a_scan or failed or files)),
        outage=_outage(team, signals),
    )


def _outage(team: Sequence[Part], signals: Signals) -> str | None:
    lead = team[0]
    if signals.ending == "outage":
        return lead.error or "an error"
    answers = (step.kind in ("reply", "call") for agent in team for step in agent.steps)
    if any(answers) or any(each.output or each.other for agent in team for each in agent.usage):
        return None
    if signals.ending == "interrupt":
        return "cancelled before the model's first reply"
    return lead.error or "ended before the model's first reply"


def _files(call: Step, effect: Effects) -> tuple[str, ...]:
    return effect.written + (effect.edited if call.status == "ok" else ())


def _commits(effects: list[tuple[Step, Effects]]) -> list[Commit]:
    commits: list[Commit] = []
    staged: list[str] = []
    written: list[str] = []
    seen: set[str] = set()
    for call, effect in effects:
        staged += effect.staged
        written += _files(call, effect)
        for made in effect.commits:
            if made.id and made.id in seen:  # Git's report of this commit was read twice.
                continue
            seen.add(made.id)
            # If one shell line commits several times, the staged files cannot be matched to
            # commits.
            paths = _paths(made, staged if len(effect.commits) == 1 else [], written)
            if made.amends and commits:
                earlier = commits.pop()
                both = dict.fromkeys(earlier.paths + paths) if earlier.paths else ()
                commits.append(Commit(made.subject or earlier.subject, tuple(both), made.id))
            else:
                commits.append(Commit(made.subject, paths, made.id))
        if effect.commits:
            staged, written = [], []
    return commits


def _paths(commit: MadeCommit, staged: list[str], written: list[str]) -> tuple[str, ...]:
    """All the paths that a commit changed, or none if they are not all known.

    A partial list could make real work look like bookkeeping.
    """
    named = list(dict.fromkeys([*commit.paths, *staged]))
    if staged and EVERYTHING not in named:
        known = [*commit.paths, *written]
        # `git add journal` names a folder if something was written under it.
        return tuple(
            f"{name}/" if any(path.startswith(f"{name}/") for path in known) else name
            for name in named[:MAX_FILES]
        )
    named = [name for name in named if name != EVERYTHING]
    for paths in (named, list(dict.fromkeys(named + written))):
        if len(paths) == commit.files_changed:
            return tuple(paths[:MAX_FILES])
    return ()


def _written_and_deleted(
    effects: list[tuple[Step, Effects]],
) -> tuple[Collection[str], Collection[str]]:
    """The files that the session wrote, and those that it deleted and did not write again."""
    written: dict[str, None] = {}
    deleted: dict[str, None] = {}
    for call, effect in effects:
        deleted |= dict.fromkeys(effect.deleted)
        for path in _files(call, effect):
            written[path] = None
            deleted.pop(path, None)
    return written, deleted


def _not_counted(
    effects: list[tuple[Step, Effects]],
    commits: Sequence[Commit],
    written: Collection[str],
    deleted: Collection[str],
) -> Iterator[NetChange]:
    """The changes that earn no credit, as far as a transcript shows them.

    They are deleted tests, and files that were written, committed and then deleted.
    """
    cuts = {made.id for _, effect in effects for made in effect.commits if made.only_deletes}
    grown = {path for commit in commits if commit.id not in cuts for path in commit.paths}
    cut = [path for commit in commits for path in commit.paths if path not in grown]
    for path in dict.fromkeys([*cut, *deleted]):
        if path in written and path in deleted and path in grown:
            yield NetChange(path, uncounted={"undone": 0})
        elif is_test(path) and (path in cut or path not in written):
            yield NetChange(path, uncounted={"deleted_tests": 0})


def _failures_then_fixed(calls: list[Step]) -> int:
    """Count the failed calls that the session went on to fix.

    They are test runs that later passed, and other calls that worked after a file had changed.
    """
    fixed, tests_pass = 0, False
    works_later, works_after_a_change = set[int](), set[int]()
    for call in reversed(calls):
        if call.status == "failed":
            is_red = tests_pass and call.purpose == "tests_failed"
            fixed += is_red or call.signature in works_after_a_change
        elif call.effects and _files(call, call.effects):
            works_after_a_change |= works_later
            works_later.clear()
        elif call.status == "ok":
            works_later.add(call.signature)
        tests_pass = tests_pass or call.purpose == "tests_passed"
    return fixed


def _was_stopped(call: Step) -> bool:
    lost_an_edit = call.status != "ok" and bool(call.effects and call.effects.edited)
    return call.status == "refused" or call.purpose == "denied" or lost_an_edit


def _tests_passed(calls: list[Step]) -> bool:
    """Whether the last test run passed, and came after a change to a file."""
    changed = passed = False
    for call in calls:
        changed = changed or bool(call.effects and _files(call, call.effects))
        if call.purpose in _TESTS:
            passed = changed and call.purpose == "tests_passed"
    return passed


def _committed_after_ci_failed(calls: list[Step]) -> bool:
    saw_failure = False
    for call in calls:
        if saw_failure and call.effects and call.effects.commits:
            return True
        saw_failure = saw_failure or (call.purpose == "ci_log" and call.status == "ok")
    return False


def _only_watched_ci(calls: list[Step], found_nothing: bool) -> bool:
    """Whether the session mostly waited on CI, as opposed to checking once for open work."""
    purposes = Counter(call.purpose for call in calls)
    queries = Counter(call.signature for call in calls if call.purpose in _CI_QUERIES)
    if not queries or purposes["ci_log"]:
        return False
    work = purposes["work"] + sum(purposes[purpose] for purpose in _TESTS)
    if queries.total() + purposes["poll"] + purposes["status"] < work:
        return False
    if purposes["ci_wait"] or purposes["poll"] or max(queries.values()) >= _REPEATS_THAT_POLL:
        return True
    return bool(purposes["ci_check"]) and not purposes["survey"] and not found_nothing
