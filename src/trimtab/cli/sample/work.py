"""The kinds of session that the demo's agents run."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from trimtab.inputs.transcripts.scripted import Compact, Shell, Step, Write, commit

MODULES = ("parser", "scheduler", "exporter", "cache", "importer", "search", "billing", "webhooks")
FAULTS = ("an off-by-one", "a race", "a crash on empty input", "a time zone bug", "a memory leak")
SERVICES = ("backup", "ingest", "mailer", "metrics", "gateway", "indexer")
TOPICS = ("retry budgets", "flaky tests", "schema changes", "rate limits", "release trains")


class Work(NamedTuple):
    category: str
    title: str
    steps: list[Step]
    summary: str
    seconds: int


def _shipped(rng: Random, commits: list[tuple[str, str]], pr_chance: float) -> list[Step]:
    steps: list[Step] = [Shell("git status --short"), Shell(f"cat {commits[0][1]}", "…")]
    for subject, path in commits[: rng.randint(1, len(commits))]:
        if rng.random() < 0.3:  # It takes a few attempts.
            for attempt in range(rng.randint(1, 3)):
                steps += [Write(path), Shell(f"make test TRY={attempt}", "1 failed", 1)]
                steps += [Shell("git diff --stat"), Shell(f"cat {path}"), Shell("make lint", "ok")]
            steps += [Compact()] * (rng.random() < 0.3)
        steps += [
            Shell("make test", "passed"),
            *commit(subject, path, sha=f"{rng.getrandbits(28):07x}"),
        ]
    if rng.random() < pr_chance:
        url = f"https://github.com/example/harbour/pull/{rng.randint(200, 900)}"
        steps.append(Shell("gh pr create --fill", url))
    return steps


def fix_bug(rng: Random) -> Work:
    module, fault = rng.choice(MODULES), rng.choice(FAULTS)
    commits = [
        (f"fix({module}): mend {fault}", f"src/{module}.py"),
        (f"test({module}): cover {fault}", f"tests/test_{module}.py"),
        (f"refactor({module}): simplify the error path", f"src/{module}_errors.py"),
    ]
    summary = f"Fixed {fault} in the {module}, with a regression test."
    steps = _shipped(rng, commits, 0.7)
    return Work("code", f"Fix {fault} in the {module}", steps, summary, rng.randint(300, 1500))


def tend_service(rng: Random) -> Work:
    service = rng.choice(SERVICES)
    commits = [
        (f"ci: deploy {service} from the release workflow", f".github/workflows/{service}.yml"),
        (f"build({service}): restart the systemd unit on failure", f"deploy/{service}.service"),
    ]
    summary = (
        f"Moved the {service} deployment into the CI workflow, and hardened its systemd service."
    )
    steps = _shipped(rng, commits, 0.5)
    return Work(
        "infrastructure", f"Deploy {service} from CI", steps, summary, rng.randint(200, 900)
    )


def write_post(rng: Random) -> Work:
    topic = rng.choice(TOPICS)
    path = f"blog/{topic.replace(' ', '-')}.md"
    commits = [(f"docs(blog): write about {topic}", path), (f"docs(blog): edit {topic}", path)]
    steps: list[Step] = [Write(path)] if rng.random() < 0.25 else _shipped(rng, commits, 0.2)
    summary = f"Wrote a blog post on {topic}."
    return Work("content", f"Blog post on {topic}", steps, summary, rng.randint(200, 800))


def look_into(rng: Random) -> Work:
    topic = rng.choice(TOPICS)
    note = f"knowledge/research/{topic.replace(' ', '-')}.md"
    steps = [
        Shell(f"rg -l '{topic}' knowledge"),
        *_shipped(rng, [(f"docs: findings on {topic}", note)], 0),
    ]
    summary = f"Researched how other projects handle {topic}, and wrote up the findings."
    return Work("research", f"Research: {topic}", steps, summary, rng.randint(300, 1200))


def sweep_issues(rng: Random) -> Work:
    steps: list[Step] = [Shell("gh issue list --state open", "14 open issues")]
    for number in rng.sample(range(20, 190), rng.randint(1, 5)):
        steps.append(
            Shell(f"gh issue close {number} --reason duplicate", f"Closed issue #{number}")
        )
    summary = "Triaged the open issues, and closed the duplicates."
    return Work("triage", "Issue triage sweep", steps, summary, rng.randint(90, 400))


def remove_dead_code(rng: Random) -> Work:
    module = rng.choice(MODULES)
    steps = _shipped(rng, [(f"chore({module}): remove dead code", f"src/{module}.py")], 0.4)
    summary = f"Cleaned up the {module}: removed dead code and unused imports."
    return Work("cleanup", f"Clean up the {module}", steps, summary, rng.randint(120, 500))


def scan(rng: Random) -> Work:
    steps: list[Step] = [Shell("gh pr list --state open", "none"), Shell("gh run list", "success")]
    summary = "Checked the pull requests and CI. Nothing needs attention."
    return Work("monitoring", "Monitoring scan", steps, summary, rng.randint(20, 55))


def get_stuck(rng: Random) -> Work:
    module = rng.choice(MODULES)
    attempts = [Shell(f"pytest tests/test_{module}.py", "ImportError", 1)] * rng.randint(3, 6)
    summary = f"Could not fix the {module}: its tests failed to import."
    steps: list[Step] = [Shell(f"cat src/{module}.py"), *attempts]
    return Work(
        "code", f"Fix the import error in the {module}", steps, summary, rng.randint(200, 700)
    )


def shuffle_tasks(rng: Random) -> Work:
    """Busy, but not useful: the issues are all triaged, so it rewords a task instead."""
    task = f"tasks/{rng.choice(MODULES)}-follow-up.md"
    steps = [
        Shell("gh issue list --state open", "3 open issues"),
        *commit("chore(tasks): update waiting_for", task),
    ]
    summary = "Went through the issues again, and updated the task metadata."
    return Work("triage", "Issue triage: task metadata", steps, summary, rng.randint(70, 200))


def hunt_for_clutter(rng: Random) -> Work:
    module = rng.choice(MODULES)
    steps: list[Step] = [Shell(f"rg -n TODO src/{module}.py", "12: TODO"), Shell("make lint", "ok")]
    if rng.random() < 0.5:
        steps.append(Write(f"src/{module}.py"))
    summary = f"Looked through the {module} for more clean-up, and left it unfinished."
    return Work("cleanup", f"Tidy the {module} again", steps, summary, rng.randint(100, 300))


Mix = dict[Callable[[Random], Work], int]

HEALTHY: Mix = {
    fix_bug: 10, tend_service: 6, write_post: 4, look_into: 2, sweep_issues: 2, remove_dead_code: 1,
    scan: 3, get_stuck: 1,
}  # fmt: skip
DRIFTING: Mix = {
    fix_bug: 4, tend_service: 4, write_post: 2, shuffle_tasks: 9, hunt_for_clutter: 5, scan: 2,
}  # fmt: skip
