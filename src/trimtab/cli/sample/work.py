"""The kinds of session that the demo's agents run."""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from trimtab.inputs.transcripts.scripted import Compact, Shell, Step, Write, commit

MODULES = ("parser", "scheduler", "exporter", "cache", "importer", "router", "ledger", "notifier")
PARTS = ("paging", "locks", "dates", "config", "retries", "batching", "limits", "encoding", "queue")
FAULTS = ("an off-by-one", "a race", "a crash on empty input", "a time zone bug", "a memory leak")
SERVICES = (
    "backup",
    "ingest",
    "mailer",
    "metrics",
    "gateway",
    "indexer",
    "billing",
    "search",
    "auth",
)
UPKEEP = ("health check", "log rotation", "restart policy", "canary release", "disk alarm",
          "memory limit", "nightly build", "rollback step")  # fmt: skip
TOPICS = ("retry budgets", "flaky tests", "schema changes", "rate limits", "release trains")
ANGLES = ("a primer", "a checklist", "a case study", "pitfalls", "benchmarks", "open questions")


class SampleCommit(NamedTuple):
    """A commit that a demo session makes."""

    subject: str
    path: str
    lines: int
    printed_id: str
    """A placeholder id in the transcript, replaced once git has assigned the real one."""

    @property
    def steps(self) -> list[Step]:
        return commit(self.subject, self.path, sha=self.printed_id)


class Work(NamedTuple):
    category: str
    title: str
    steps: list[Step]
    summary: str
    seconds: int
    edits: Sequence[SampleCommit] = ()


def _edit(rng: Random, subject: str, path: str, lines: int) -> SampleCommit:
    return SampleCommit(subject, path, lines, f"{rng.getrandbits(28):07x}")


def _reading(command: str, times: int) -> list[Step]:
    return [Shell(command.format(n), "…") for n in range(times)]


def _shipped(
    rng: Random, commits: list[tuple[str, str]], pr_chance: float
) -> tuple[list[Step], list[SampleCommit]]:
    edits = [_edit(rng, *it, rng.randint(15, 70)) for it in commits[: rng.randint(1, len(commits))]]
    steps: list[Step] = [Shell("git status --short"), Shell(f"cat {commits[0][1]}", "…")]
    for edit in edits:
        path = edit.path
        if rng.random() < 0.3:  # Sometimes the tests fail a few times first.
            for attempt in range(rng.randint(1, 3)):
                steps += [Write(path), Shell(f"make test TRY={attempt}", "1 failed", 1)]
                steps += [Shell("git diff --stat"), Shell(f"cat {path}"), Shell("make lint", "ok")]
            steps += [Compact()] * (rng.random() < 0.3)
        steps += [Shell("make test", "passed"), *edit.steps]
    if rng.random() < pr_chance:
        url = f"https://github.com/example/harbour/pull/{rng.randint(200, 900)}"
        steps.append(Shell("gh pr create --fill", url))
    return steps, edits


def fix_bug(rng: Random) -> Work:
    module, part, fault = rng.choice(MODULES), rng.choice(PARTS), rng.choice(FAULTS)
    commits = [
        (f"fix({module}): handle {fault} in {part}", f"src/{module}/{part}.py"),
        (f"test({module}): cover {fault} in {part}", f"tests/{module}/test_{part}.py"),
        (f"refactor({module}): simplify the error path", f"src/{module}/{part}_errors.py"),
    ]
    title = f"Fix {fault} in the {module}'s {part}"
    summary = f"Fixed {fault} in the {module}'s {part}, with a regression test."
    steps, edits = _shipped(rng, commits, 0.7)
    return Work("code", title, steps, summary, rng.randint(300, 1500), edits)


def tend_service(rng: Random) -> Work:
    service, upkeep = rng.choice(SERVICES), rng.choice(UPKEEP)
    name = f"{service}-{_slug(upkeep)}"
    commits = [
        (f"ci({service}): add a {upkeep}", f".github/workflows/{name}.yml"),
        (f"build({service}): install the {upkeep}", f"deploy/{name}.service"),
    ]
    title = f"Deploy a {upkeep} for {service}"
    summary = f"Added a {upkeep} for {service} to the CI workflow and its systemd service."
    steps, edits = _shipped(rng, commits, 0.5)
    return Work("infrastructure", title, steps, summary, rng.randint(200, 900), edits)


def _topic(rng: Random) -> str:
    return f"{rng.choice(TOPICS)} ({rng.choice(ANGLES)})"


def _slug(topic: str) -> str:
    return "-".join(word.strip("()") for word in topic.split())


def write_post(rng: Random) -> Work:
    topic = _topic(rng)
    path = f"blog/{_slug(topic)}.md"
    commits = [(f"docs(blog): write about {topic}", path), (f"docs(blog): edit {topic}", path)]
    steps, edits = _shipped(rng, commits, 0.2)
    summary = f"Wrote a blog post on {topic}."
    return Work("content", f"Blog post on {topic}", steps, summary, rng.randint(200, 800), edits)


def look_into(rng: Random) -> Work:
    topic = _topic(rng)
    note = f"knowledge/research/{_slug(topic)}.md"
    steps, edits = _shipped(rng, [(f"docs: findings on {topic}", note)], 0)
    steps.insert(0, Shell(f"rg -l '{topic}' knowledge"))
    summary = f"Researched how other projects handle {topic}, and wrote up the findings."
    return Work("research", f"Research: {topic}", steps, summary, rng.randint(300, 1200), edits)


def sweep_issues(rng: Random) -> Work:
    steps: list[Step] = [Shell("gh issue list --state open", "14 open issues")]
    for number in rng.sample(range(20, 190), rng.randint(1, 5)):
        steps.append(
            Shell(f"gh issue close {number} --reason duplicate", f"Closed issue #{number}")
        )
    area = f"the {rng.choice(MODULES)}'s {rng.choice(PARTS)}"
    summary = f"Triaged the issues about {area}, and closed duplicates of {rng.choice(FAULTS)}."
    return Work("triage", f"Issue triage: {area}", steps, summary, rng.randint(90, 400))


def remove_dead_code(rng: Random) -> Work:
    module = rng.choice(MODULES)
    path = f"src/{module}/{rng.choice(PARTS)}.py"
    steps, edits = _shipped(rng, [(f"chore({module}): remove dead code", path)], 0.4)
    summary = f"Cleaned up the {module}: removed dead code and unused imports."
    return Work("cleanup", f"Clean up the {module}", steps, summary, rng.randint(120, 500), edits)


def scan(rng: Random) -> Work:
    steps: list[Step] = [Shell("gh pr list --state open", "none"), Shell("gh run list", "success")]
    summary = "Checked the pull requests and CI. Nothing needs attention."
    return Work("monitoring", "Monitoring scan", steps, summary, rng.randint(20, 55))


def get_stuck(rng: Random) -> Work:
    module = rng.choice(MODULES)
    error = f"ImportError: cannot import name '{rng.choice(PARTS)}' from '{module}'"
    attempts = [Shell(f"pytest tests/{module}", error, 1)] * rng.randint(3, 6)
    summary = f"Could not fix the {module}: its tests failed to import."
    steps: list[Step] = [Shell(f"cat src/{module}.py"), *attempts]
    return Work(
        "code", f"Fix the import error in the {module}", steps, summary, rng.randint(200, 700)
    )


def patch_blindly(rng: Random) -> Work:
    """A small guess at a fix, which is neither tested nor committed."""
    module, fault = rng.choice(MODULES), rng.choice(FAULTS)
    steps: list[Step] = [Shell(f"cat src/{module}.py", "…"), Write(f"src/{module}.py")]
    summary = f"Started on {fault} in the {module}, and left it untested."
    return Work("code", f"Fix {fault} in the {module}", steps, summary, rng.randint(200, 600))


def fail_to_deploy(rng: Random) -> Work:
    service = rng.choice(SERVICES)
    refusal = "unauthorized: the registry token has expired"
    attempts = [Shell(f"./deploy.sh {service}", refusal, 1)] * rng.randint(2, 4)
    steps: list[Step] = [*_reading("cat deploy/part-{}.conf", 12), *attempts]
    summary = f"Could not deploy {service}: the push to the registry failed."
    return Work(
        "infrastructure", f"Deploy {service} from CI", steps, summary, rng.randint(200, 500)
    )


def shuffle_tasks(rng: Random) -> Work:
    """Busy, but not useful: the issues are all triaged, so it rewords a task instead."""
    edit = _edit(rng, "chore(tasks): update the status note", "tasks/sweep-old-issues.md", 1)
    steps = [
        Shell("gh issue list --state open", "3 open issues"),
        *_reading("cat tasks/archive/{}.md", 16),
        *edit.steps,
    ]
    summary = "Went through the issues again, and updated the task metadata."
    return Work(
        "triage", "Issue triage: task metadata", steps, summary, rng.randint(70, 200), [edit]
    )


def hunt_for_clutter(rng: Random) -> Work:
    module = rng.choice(MODULES)
    steps: list[Step] = [Shell(f"rg -n TODO src/{module}.py", "12: TODO"), Shell("make lint", "ok")]
    if rng.random() < 0.5:
        steps.append(Write(f"src/{module}.py"))
    summary = f"Looked through the {module} for more clean-up, and left it unfinished."
    return Work("cleanup", f"Tidy the {module} again", steps, summary, rng.randint(100, 300))


Mix = dict[Callable[[Random], Work], int]

CARELESS: Mix = {
    fix_bug: 4, patch_blindly: 8, tend_service: 4, write_post: 3, look_into: 2, sweep_issues: 2,
    remove_dead_code: 1, scan: 2, get_stuck: 2,
}  # fmt: skip
HEALTHY: Mix = {
    fix_bug: 10, tend_service: 6, write_post: 4, look_into: 2, sweep_issues: 2, remove_dead_code: 1,
    scan: 3,
}  # fmt: skip
DRIFTING: Mix = {
    fix_bug: 4, fail_to_deploy: 5, write_post: 2, shuffle_tasks: 9, hunt_for_clutter: 3, scan: 2,
}  # fmt: skip
