"""Finds files that may list open work outside a task system, going by their paths alone."""

import re
from pathlib import PurePath, PurePosixPath

from trimtab.core.limits import MAX_LISTS_SEARCHED
from trimtab.inputs.finding.tree import SKIPPED_FOLDERS, Tree
from trimtab.inputs.finding.words import seems_in_use
from trimtab.inputs.instructions import is_instruction
from trimtab.inputs.inventory import LIST_SUFFIXES
from trimtab.inputs.tasks.written.labels import FOR_OWNER, label_of

_LIST = (
    r"(?:to-?dos?|tasks?|backlog|queue|kanban|board|roadmap|plan|issues|bugs|tickets|next"
    r"|requests?|approvals?|asks|inbox|priorities|follow-?ups?|tareas|aufgaben"
    "|任务|待办|タスク|課題|やること|할일)"
)
_STATE = (
    r"(?:state|status|current|now|focus|hand-?o(?:ff|ver)|heartbeat|working|memory|progress"
    "|状态|状態|引き?継ぎ?)"
)
# "queue-manual" and "sprint-backlog" are lists, but "how-the-queue-works" is not.
_NAMES_A_LIST, _NAMES_A_STATE = (
    re.compile(rf"(?i)(?:.*[^a-z])?{word}|\W?{word}[^a-z][^\W_]*") for word in (_LIST, _STATE)
)
_REPORT = re.compile(r"(?i).+[^a-z](?:plan|roadmap|status|hand-?o(?:ff|ver))")
_FOR_THE_OWNER = re.compile(r"(?i)(?<![a-z])(?:human|owner|operator|approvals?|asks)(?![a-z])")
_NO_WORK = re.compile(
    r"(?i)check-?lists?|runbooks?|playbooks?|contributing|changelog|pull_request|(?<![a-z])sops?\b"
    r"|(?:^|/)(?:\.github/workflows|prompts|skills|locales?|i18n)/|package(?:-lock)?\.json"
    r"|(?:^|/)(?:src|public|static)/.*\.(?:json|ya?ml)$"
)
_ONE_OF_A_SERIES = re.compile(r"(?<![a-zA-Z\d])\d{2,}|\d{4}")


def find_lists(tree: Tree) -> list[str]:
    """The paths of the files named as task lists or as state files, the shallowest first."""
    files = (folder / name for folder, names in tree.files.items() for name in names)
    named = (str(it) for it in files if is_named_as_list(it) or is_named_as_state(it))
    return [file for file in named if may_hold_work(file)][:MAX_LISTS_SEARCHED]


def may_hold_work(path: str) -> bool:
    """False for templates, samples, archives, procedures, instructions and a program's data."""
    file = PurePosixPath(path)
    return (
        file.suffix.lower() in LIST_SUFFIXES
        and SKIPPED_FOLDERS.isdisjoint(file.parts[:-1])
        and seems_in_use(path)
        and not (_NO_WORK.search(path) or is_instruction(path))
    )


def is_in_a_task_folder(file: PurePath) -> bool:
    return bool(re.fullmatch(_LIST, file.parent.name.lower()))


def is_named_as_list(file: PurePath) -> bool:
    is_list = _NAMES_A_LIST.fullmatch(file.stem) or label_of(file.stem) == FOR_OWNER
    return bool(is_list) and not is_one_of_a_series(file)


def is_named_as_a_report(file: PurePath) -> bool:
    """Whether it is named like `docs/launch-plan.md`, which sessions often write once and leave."""
    return len(file.parts) > 1 and bool(_REPORT.fullmatch(file.stem))


def is_named_for_the_owner(file: PurePath) -> bool:
    """Whether the name suggests requests to the owner, as `human-requests.md` does.

    `inbox` does not qualify, since an inbox may be the owner's or the agent's.
    """
    is_named = _FOR_THE_OWNER.search(file.stem) or file.parent.name.lower() == "approvals"
    return bool(is_named) and not re.search("(?i)from", file.stem)


def is_named_as_state(file: PurePath) -> bool:
    return bool(_NAMES_A_STATE.fullmatch(file.stem)) and not is_one_of_a_series(file)


def is_one_of_a_series(file: PurePath) -> bool:
    """Whether the name has a date or a counter, so that a later file will take its place."""
    return bool(_ONE_OF_A_SERIES.search(file.stem))
