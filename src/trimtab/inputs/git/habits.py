"""Finds patterns in each author's commits: run ids, subject templates, jobs and schedules.

The results are set on each `Revision`, along with its branch and whether a script made it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from statistics import median

from trimtab.inputs.bookkeeping import material_of
from trimtab.inputs.git.clues import LONGEST_GROUP, LONGEST_SESSION, WRAPPING_UP, Revision, index
from trimtab.inputs.git.jobs import defined_jobs, name_jobs, name_jobs_by_branch
from trimtab.inputs.git.rhythm import scheduled_runs
from trimtab.inputs.git.subjects import RUN_WORDS, form_of, gives_a_time, ids_in, prefix_of

HABIT_FROM = 5
COUNTER_SHARE, ID_SHARE, TEMPLATE_SHARE = 0.1, 0.4, 0.05
"""The share of an author's nearby commits that must have a counter ("cycle N"), another kind of id,
or the same wording, for that to be a habit and not chance."""
BRIEF_SHARE = 0.7
"""To be run ids, this share of a series' ids must each be in use for no longer than a session."""

_HOUSEKEEPER = re.compile(
    r"(?i)dependabot|renovate|greenkeeper|snyk|pre-commit-ci|imgbot|allcontributors|weblate"
    r"|crowdin|semantic-release|release-please|scala-steward"
)
SAYS_AGENT = re.compile(
    r"(?i)(?<![a-z])(?:agent|worker|autonomous|ai|llm|claude|codex|session|cycle)(?![a-z])"
)
_WORKFLOW = re.compile(r"(?i)github[- ]action|actions-user")
_OPENS_AS_A_CHORE = re.compile(r"(?i)(?:auto: ?)?(?:auto-?)?(?:sync|sweep|backup|snapshot)\b")
_CHORE = re.compile(
    r"\b(?:sweep|swept|sync|back-?up|snapshot|checkpoint|uncommitted|leftovers?|release|bump"
    r"|auto[- ]?(?:commit|save|sync))|同步|同期|备份|バックアップ|自动提交|自動コミット"
)


def note_habits(history: Sequence[Revision]) -> None:
    """`history` is oldest first."""
    work = [commit for commit in history if commit.is_work]
    defined = defined_jobs(work)
    for author, commits in index((commit.author, commit) for commit in work).items():
        if _HOUSEKEEPER.search(author) and not commits[0].by_agent:
            for commit in commits:
                commit.is_automatic = True
            continue
        _note_ids(commits)
        _note_templates(commits, defined)
        _note_single_chores(commits)
        own = [commit for commit in commits if not commit.is_automatic]
        name_jobs(own, defined)
        _note_ticks(own)
        for of_a_job in index((c.job, c) for c in own if c.job and c.tick is None).values():
            _note_ticks(of_a_job)
    _note_branches(history)
    name_jobs_by_branch(history, defined)


def _note_ticks(commits: Sequence[Revision]) -> None:
    runs = sorted(scheduled_runs(commits), key=lambda run: run[0].time)
    for tick, run in enumerate(runs):
        for commit in run:
            commit.tick = tick


def _note_ids(commits: Sequence[Revision]) -> None:
    uses: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for place, commit in enumerate(commits):
        for series, value in ids_in(commit.subject).items():
            uses[series][place] = value
    for series, values in uses.items():
        is_counter = series in RUN_WORDS
        places = list(_habitual(list(values), COUNTER_SHARE if is_counter else ID_SHARE))
        bearers = index((values[place], commits[place]) for place in places)
        if len(bearers) >= HABIT_FROM and (is_counter or _are_ids_of_runs([*bearers.values()])):
            for place in places:
                commits[place].ids[series] = values[place]


def _habitual(places: list[int], share: float) -> Iterator[int]:
    """Yield the positions in any cluster of `HABIT_FROM` that is at least as dense as `share`."""
    done = 0
    for start, (first, last) in enumerate(zip(places, places[HABIT_FROM - 1 :], strict=False)):
        if share * (last - first + 1) <= HABIT_FROM:
            yield from places[max(start, done) : (done := start + HABIT_FROM)]


def _are_ids_of_runs(bearers: list[list[Revision]]) -> bool:
    """Whether a series of ids identifies runs. `bearers` holds the commits that have each id.

    Most ids must be short-lived, and the series must outlast a session, unlike "step 1, step 2".
    """
    brief = sum(_span(commits) <= LONGEST_SESSION for commits in bearers)
    lasts = bearers[-1][-1].time - bearers[0][0].time >= LONGEST_GROUP
    return lasts and brief >= BRIEF_SHARE * len(bearers)


def _note_templates(commits: Sequence[Revision], defined_jobs: Collection[str]) -> None:
    uses: defaultdict[str, list[int]] = defaultdict(list)
    for place, commit in enumerate(commits):
        uses[form_of(commit.subject)].append(place)
    for form, places in uses.items():
        alike = [commits[place] for place in _habitual(places, TEMPLATE_SHARE)]
        if not alike or _span(alike) < LONGEST_GROUP:
            continue
        is_a_job = any(name in defined_jobs for name in prefix_of(form))
        is_a_chore = bool(_CHORE.search(form)) and not is_a_job
        is_slight = 2 * sum(map(_writes, alike)) < len(alike)
        is_a_workflows = bool(_WORKFLOW.match(alike[0].author)) and not is_a_job
        is_scripted = (is_slight or is_a_workflows) and not SAYS_AGENT.search(form)
        is_once_a_run = _is_once_a_run(form, alike)
        for commit in alike:
            commit.template = form if is_once_a_run else None
            # A commit with a session's mark is no script's. An agent's git name alone is not such a
            # mark, since a cleanup script may run under it.
            if not (
                commit.counter or commit.session_ids or (commit.harness and not commit.by_agent)
            ):
                commit.is_automatic = is_a_chore or (is_scripted and not commit.by_agent)
    # A commit is no script's if it has the kind of id that most of the author's real work has.
    others = [commit for commit in commits if not commit.is_automatic]
    series = Counter(name for commit in others for name in commit.ids)
    for commit in commits:
        commit.is_automatic &= not any(2 * series[name] > len(others) for name in commit.ids)


def _is_once_a_run(form: str, alike: Sequence[Revision]) -> bool:
    """Whether a recurring subject is used once per run.

    A number that is not a time, as in "add test 3", may count the steps of one session instead.
    """
    is_a_stamp = "0" not in form or gives_a_time(alike[0].subject) or SAYS_AGENT.search(form)
    return bool(is_a_stamp) and median(b.time - a.time for a, b in pairwise(alike)) >= WRAPPING_UP


def _note_single_chores(commits: Sequence[Revision]) -> None:
    for commit in commits:
        if _OPENS_AS_A_CHORE.match(commit.subject) and not (commit.is_agents or commit.ids):
            commit.is_automatic |= all(material_of(path) != "source" for path in commit.paths)


def _writes(commit: Revision) -> bool:
    """Whether the commit writes prose or source. Scripts just move files or replace data."""
    if not commit.lines:
        return commit.is_opaque or any(material_of(path) != "data" for path in commit.paths)
    changes = zip(commit.paths, commit.lines, commit.deleted_lines or commit.lines, strict=True)
    return any(lines != 2 * gone and material_of(path) != "data" for path, lines, gone in changes)


def _span(commits: Sequence[Revision]) -> float:
    return commits[-1].time - commits[0].time


def _note_branches(history: Sequence[Revision]) -> None:
    """Set each commit's `branch` to its tip's id, following first parents from HEAD, then from each
    commit that has no branch yet."""
    by_id = {commit.id: commit for commit in history}
    for tip in sorted(history, key=lambda it: (it.is_merged, it.depth), reverse=True):
        commit: Revision | None = tip
        while commit and commit.branch is None:
            commit.branch = tip.id
            commit = by_id.get(commit.parent or "")
