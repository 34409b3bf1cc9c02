"""A run's review step: asks a model to review the workspace if due, and rechecks past findings.

material    the workspace's text, from the files that `files` allows
facts       what Trimtab already knows
brief       fits the material and facts into one text of limited size, which is sent with `prompt`
reply       parses the model's claims
findings    keeps the claims whose quotations `quotations` can find in the material
log         stores every review; `joining` adds its findings to the problems and tasks
proposals   tries out the inputs that the model says Trimtab missed
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import cache

from trimtab.core.errors import InputError
from trimtab.core.taxonomy import UNKNOWN
from trimtab.core.text import plural
from trimtab.grading.judge.faults import (
    NOT_SERVED,
    PROGRAM_REMEDIES,
    REMEDIES,
    JudgeError,
    SetupError,
)
from trimtab.grading.judge.replies import Reply
from trimtab.grading.judge.rubric import Prompt
from trimtab.inputs.loading.activity import read_activity
from trimtab.inputs.tasks.gathering import reader_for, tasks_of
from trimtab.inputs.tasks.task import CLOSED, Task
from trimtab.inputs.workspace import Workspace
from trimtab.insights.recurring.ranking import find_problems
from trimtab.insights.tables import OWN_SESSIONS, recent_history
from trimtab.review.brief import estimate_tokens, make_brief
from trimtab.review.facts import known_facts
from trimtab.review.findings import as_it_stands, check_claims, followed, work_done
from trimtab.review.log import (
    Review,
    WhatWasRead,
    read_attempts,
    read_reviews,
    record_review,
)
from trimtab.review.material import Material, last_work
from trimtab.review.prompt import make_prompt
from trimtab.review.proposals import try_proposals
from trimtab.review.reply import read_answer
from trimtab.settings import Settings
from trimtab.settings.judge import JudgeSettings
from trimtab.state import write_document
from trimtab.steering.tasks import tasks_by_rule
from trimtab.storage.status import CheckResult
from trimtab.storage.warehouse import Warehouse

Ask = Callable[[Prompt, JudgeSettings], Reply]

QUOTES_CHECK = "review_quotations"
QUOTES_CHECK_DESCRIPTION = (
    "Alerts if many of the last review's quotations cannot be found in the workspace."
)
RETRY_AFTER = timedelta(hours=1)
"""The wait after a failed review that cost nothing. After a paid one, it is `every_hours`."""
_NOT_ASKED = "not_asked"
_REMEDIES = {
    "truncated": "Raise `review.max_reply_tokens`.",
    "quota": "Add credit, or try again when the account's limit allows it.",
    "unreachable": "Check that the provider is up, and `judge.base_url` if you set one.",
    "timeout": "If the model is slow, raise `review.timeout_seconds`.",
    "rejected": "Check `judge.model`, or lower `review.brief_tokens` to fit its context.",
    **dict.fromkeys(
        ("declined", "interrupted", "server_error", "rate_limited"), "Try again later."
    ),
}


def reviewer(settings: Settings, provider: str = "") -> JudgeSettings:
    """The judge's settings with a review's limits. `provider` names an agent CLI to use instead."""
    judge, review = settings.judge, settings.review
    if provider and provider != judge.provider:
        judge = JudgeSettings.model_validate({"provider": provider})
    limits = review.model_dump(include={"max_reply_tokens", "timeout_seconds"})
    return judge.model_copy(update=limits)


def update_review(warehouse: Warehouse, workspace: Workspace, ask: Ask | None) -> None:
    """Run a review if one is due or requested, and fill the `review` table.

    If `ask` is None, nothing is sent to a model.
    """
    state, wanted = workspace.state, workspace.request.review
    judge = reviewer(workspace.settings, workspace.request.reviewer)
    if workspace.settings.review.every_hours and not judge.enabled:
        warehouse.build.warnings.append(
            "`review.every_hours` is set, but `[judge]` names no model."
        )
    with _warning_if_git_fails(warehouse):
        if wanted == "dry run":
            _Reviewing(warehouse, workspace).brief()
        elif ask and judge.enabled and (wanted or _is_due(warehouse, workspace)):
            record_review(state, _Reviewing(warehouse, workspace).review(ask, judge))
    attempts = read_attempts(state)
    reviews = [attempt for attempt in attempts if not attempt.failure]
    findings = followed(reviews)
    if standing := [finding for finding in findings if not finding.lapsed]:
        with _warning_if_git_fails(warehouse):
            material = Material(warehouse, workspace, filter(None, (it.file for it in standing)))
            findings = [as_it_stands(finding, material) for finding in findings]
    warehouse.store("review", [*findings, *work_done(reviews)])
    if attempts and attempts[-1].failure and workspace.settings.review.every_hours:
        warehouse.build.warnings.append(f"The last review failed. {attempts[-1].reason}")
    if not (quotes := check_quotes(workspace)).passed:
        warehouse.build.warnings.append(quotes.message)


def check_quotes(workspace: Workspace) -> CheckResult:
    """Check that enough of the last review's quotations were found in the workspace.

    The check only warns, because a finding with no real quotation has already been dropped.
    """
    result = CheckResult(
        name=QUOTES_CHECK,
        description=QUOTES_CHECK_DESCRIPTION,
        blocking=False,
        passed=True,
        applicable=False,
        message="Not applicable: no review has given a quotation",
    )
    for review in read_reviews(workspace.state)[-1:]:
        if given := review.quotes_given:
            share, least = review.quotes_found / given, workspace.settings.review.min_quotes_found
            result.applicable, result.passed = True, share >= least
            result.figures = {"share_found": round(share, 3), "least": least, "quotes": given}
            result.message = (
                f"Of the last review's {plural(given, 'quotation')}, {review.quotes_found} could "
                f"be found, and {plural(len(review.dropped), 'finding')} with none had to go."
            ) + " A stronger model may copy more exactly." * (not result.passed)
    return result


@contextmanager
def _warning_if_git_fails(warehouse: Warehouse) -> Iterator[None]:
    """Turn a git failure into a warning. Files are not read unless git says which are ignored."""
    try:
        yield
    except InputError as error:
        warehouse.build.warnings.append(f"No review can be made or checked, as git failed: {error}")


def _is_due(warehouse: Warehouse, workspace: Workspace) -> bool:
    period = timedelta(hours=workspace.settings.review.every_hours)
    if not period or not (warehouse.count(OWN_SESSIONS) or warehouse.count("commits")):
        return False
    if not (attempts := read_attempts(workspace.state)):
        return True
    last = attempts[-1]
    if not last.failure and last_work(warehouse, workspace) <= last.until:
        return False
    was_free = last.failure in (*NOT_SERVED, _NOT_ASKED)
    due = last.time + (min(period, RETRY_AFTER) if was_free else period)
    warehouse.build.refresh_by(due)
    return due <= workspace.now


class _Reviewing:
    def __init__(self, warehouse: Warehouse, workspace: Workspace) -> None:
        self._warehouse, self._workspace = warehouse, workspace
        self._earlier = read_reviews(workspace.state)
        self._findings = followed(self._earlier)
        # The `tasks` and `problems` assets run after the review, so it computes both itself.
        reader, activity = (
            reader_for(workspace, lambda *_: UNKNOWN),
            read_activity(warehouse, workspace),
        )
        self._tasks: Sequence[Task] = tasks_of(
            workspace, reader, activity, tasks_by_rule(warehouse)
        )
        files = (it.path_in(workspace.root) for it in self._tasks if it.state not in CLOSED)
        self._lists = list(dict.fromkeys(filter(None, files)))
        quoted = filter(None, (finding.file for finding in self._findings if not finding.lapsed))
        self._material = Material(warehouse, workspace, [*quoted, *self._lists])

    def brief(self) -> tuple[Prompt, WhatWasRead]:
        """Build the prompt and a note of what it covers, and save both for the owner to inspect."""
        warehouse, workspace, material = self._warehouse, self._workspace, self._material
        # A problem's title quotes the workspace, so find problems only in text that may be sent.
        is_private = cache(material.reviewable.is_private)
        history = replace(recent_history(warehouse, workspace), tasks=self._tasks)
        problems, _ = find_problems(history.without(material.withheld, is_private))
        findings = [as_it_stands(finding, material) for finding in self._findings]
        facts = known_facts(warehouse, workspace, material, problems, self._tasks, findings)
        totals = WhatWasRead(
            all_sessions=warehouse.count(OWN_SESSIONS),
            all_commits=warehouse.count("commits WHERE time <= ?", workspace.now),
        )
        limit = workspace.settings.review.brief_tokens
        brief, read = make_brief(material, facts, self._lists, totals, limit)
        prompt = make_prompt(brief)
        text = f"{prompt.system}\n\n{prompt.user}\n"
        read.problems = [it.id for it in problems if f"id {it.id} " in brief]
        read.tokens = estimate_tokens(text)
        write_document(workspace.state.brief, {"brief": text, "read": read.model_dump()})
        return prompt, read

    def review(self, ask: Ask, judge: JudgeSettings) -> Review:
        prompt, read = self.brief()
        name = f"{judge.provider}/{judge.model or 'default'}"
        review = Review(time=self._workspace.now, until=self._material.end, judge=name, read=read)
        try:
            reply = ask(prompt, judge)
            review.input_tokens, review.output_tokens = reply.input_tokens, reply.output_tokens
            claims, proposed = read_answer(reply)
        except SetupError as error:
            review.failure, review.reason = _NOT_ASKED, f"The model was not asked. {error}"
        except JudgeError as error:
            remedies = (PROGRAM_REMEDIES if judge.is_program else REMEDIES) | _REMEDIES
            review.failure = error.failure
            review.reason = f"{str(error).rstrip('.')}. {remedies[error.failure]}"
        else:
            checked = check_claims(claims, self._material, self._earlier)
            review.findings, review.dropped, review.quotes_found = checked
            review.quotes_given = sum(len(claim.quotes) for claim in claims)
            review.proposals = try_proposals(
                proposed, self._warehouse, self._workspace, self._tasks
            )
        return review
