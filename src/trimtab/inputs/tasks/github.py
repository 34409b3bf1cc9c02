"""The open issues of the GitHub repositories that a setting names."""

from collections.abc import Callable, Sequence
from datetime import datetime

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from trimtab.core.errors import GitHubError, Skipped
from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.inputs.tasks.task import Task, TaskReader
from trimtab.inputs.tasks.written.labels import label_of, priority_in

NAME = "GitHub"
UNANSWERED = "no_issues"
ISSUE_FIELDS = ("number", "title", "body", "labels", "createdAt")


class _Label(BaseModel):
    name: str


class _Issue(BaseModel):
    number: int
    title: str
    body: str | None = None
    labels: list[_Label] = []
    created: datetime | None = Field(None, alias="createdAt")


def issue_tasks(
    ask: Callable[[str], str], reader: TaskReader, earlier: Sequence[Task]
) -> list[Task]:
    """The open issues as tasks. `ask` returns a repository's issues as JSON.

    If that fails, the repository's tasks from `earlier` are kept.
    """
    tasks = []
    for repository in dict.fromkeys(reader.settings.inputs.issues):
        try:
            issues = TypeAdapter(list[_Issue]).validate_json(ask(repository))
            tasks += [_task(issue, repository, reader) for issue in issues]
        except (GitHubError, ValidationError) as error:
            cause = str(error) if isinstance(error, GitHubError) else "gh gave no list of issues"
            detail = f"its issues were not read: {one_line(excerpt(cause, 400), 200)}"
            reader.skipped.append(Skipped(repository, None, UNANSWERED, detail))
            tasks += [task for task in earlier if task.id.startswith(f"{repository}#")]
    return tasks


def _task(issue: _Issue, repository: str, reader: TaskReader) -> Task:
    tags = tuple(label.name for label in issue.labels)
    task = Task(
        id=f"{repository}#{issue.number}",
        title=issue.title,
        state="todo",
        priority=max(map(priority_in, tags), default=0),
        created=issue.created,
        tags=tags,
        system=NAME,
    )
    task = reader.admit(task, issue.body or "")
    for tag in task.tags:
        if (label := label_of(tag.removeprefix("status:"))) and label.for_owner:
            task = task.for_owner()
        elif label and label.state in ("waiting", "someday", "cancelled"):
            task = task.blocked(f"labelled `{tag}`")
    return task
