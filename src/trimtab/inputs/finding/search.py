"""Searches a workspace for its journals, run logs and tasks, and caches the result.

Even a run with nothing to do loads this module, so the rules are imported only when needed.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from trimtab.core.versions import code_version, digest
from trimtab.inputs.inventory import is_pattern, stamp_of
from trimtab.state import StateDir, read_document, write_document

USUAL_JOURNAL = "journal"
GONE = "found earlier, and now gone"


class Wanted(NamedTuple):
    workspace: str
    kinds: list[str]
    """Which of `journals`, `records` and `tasks` to search for, because no setting gives them."""
    left_out: list[str]


class Search(NamedTuple):
    wanted: Wanted
    found: Sequence[dict[str, str]] = ()
    """The `kind`, `path` and `why` of each place."""
    watched: Sequence[str] = ()
    seen: str = ""
    lists: Sequence[str] = ()
    """Files whose names suggest open work. They come and go, so a missing one is not reported."""

    def paths(self, kind: str) -> list[str]:
        return [place["path"] for place in self.found if place["kind"] == kind]

    def present(self) -> list[dict[str, str]]:
        return [place for place in self.found if place["why"] != GONE]

    def has_seen_all(self) -> bool:
        return self.seen == digest(code_version(), *map(stamp_of, self.watched))


def search(wanted: Wanted, earlier: Search | None = None) -> Search:
    """Search the workspace, or return `earlier` if nothing that it looked at has changed."""
    if not wanted.kinds:
        return Search(wanted)
    if earlier and earlier.wanted == wanted and earlier.has_seen_all():
        return earlier
    from trimtab.inputs.finding.journals import find_accounts
    from trimtab.inputs.finding.lists import find_lists
    from trimtab.inputs.finding.tree import Place, Tree
    from trimtab.inputs.tasks.systems import find_tasks

    root = Path(wanted.workspace)
    tree = Tree(root, {*wanted.left_out, str(root / USUAL_JOURNAL)})
    places = {"tasks": list(find_tasks(tree))}
    if "journals" in wanted.kinds:
        pages = (it.relative_to(root) for it in tree.note(USUAL_JOURNAL).rglob("*.md"))
        usual = [PurePosixPath(page) for page in pages if page.stem.lower() != "readme"]
        task_lists = [place.path for place in places["tasks"]]
        journals, places["records"] = find_accounts(
            tree, usual, task_lists, "records" in wanted.kinds
        )
        places["journals"] = [Place(USUAL_JOURNAL, "the usual place")] if usual else journals
    found = [{"kind": kind, **it._asdict()} for kind in wanted.kinds for it in places[kind]]
    found += _gone(earlier, wanted) if earlier else ()
    seen = digest(code_version(), *tree.stamps.values())
    lists = find_lists(tree) if "tasks" in wanted.kinds else []
    return Search(wanted, found, list(tree.stamps), seen, lists)


def _gone(earlier: Search, wanted: Wanted) -> Iterator[dict[str, str]]:
    """Yield the folders found earlier that are now missing or empty.

    They stay inputs, so that their loss is reported like that of a configured folder.
    """
    for place in earlier.found:
        path = Path(wanted.workspace, place["path"])
        folder = path.parent if is_pattern(str(path)) else path
        is_folder = folder.suffix.lower() not in (".md", ".markdown", ".txt", ".json")
        is_folder &= place["kind"] != "records"
        if place["kind"] in wanted.kinds and is_folder and not any(folder.glob("*")):
            yield place | {"why": GONE}


def remember_search(state: StateDir, made: Search) -> None:
    write_document(state.found, made._asdict())


def last_search(state: StateDir) -> Search | None:
    if stored := read_document(state.found):
        kept = stored["found"], stored["watched"], stored["seen"], stored.get("lists", [])
        return Search(Wanted(*stored["wanted"]), *kept)
    return None


def finds_other_places(state: StateDir) -> bool:
    """Whether a new search finds different places from the last one.

    If it finds the same, it is saved, so that the next check need not search again.
    """
    if not (earlier := last_search(state)) or (again := search(earlier.wanted, earlier)) is earlier:
        return False
    kinds = earlier.wanted.kinds
    if again.lists != earlier.lists or any(again.paths(it) != earlier.paths(it) for it in kinds):
        return True
    with suppress(OSError):
        remember_search(state, again)
    return False
