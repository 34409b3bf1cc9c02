"""What the classifier reads, whether it came from a journal, a transcript, a record or a task."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from trimtab.journals.boilerplate import line_hash
from trimtab.journals.entry import BUILT, STATE_FILE, Claim, ClaimKind, Entry, Role
from trimtab.journals.evidence import commits_in, files_in, own_claims
from trimtab.journals.headings import subject_of
from trimtab.journals.wording import NOTE_SUFFIXES
from trimtab.taxonomy import NOOP

_MANY = 3
_CHANGES: tuple[ClaimKind, ...] = (
    "commit", "file", "pr_opened", "pr_merged", "ci_fix", "published", "result", "item",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Document:
    title: str = ""
    outcome: str = ""
    deliverables: str = ""
    execution: str = ""
    body: str = ""
    paths: tuple[str, ...] = ()
    commit_subjects: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    made_nothing: bool = False
    """A journal that reports no change: what it says of code is its topic, not its work."""
    presumed: str | None = None
    """What the way it ended suggests, whatever its words are about."""
    made_something: bool = False
    """A journal that reports writing or building: its checks were a routine on the way."""
    last_resort: str | None = None
    """The usual category of a session with such claims, for when no word is understood."""
    routine: str = ""
    """Lines that recur through the workspace. They count only if nothing else does."""


def journal_document(entry: Entry, recurring: Collection[int] = ()) -> Document:
    routine: list[str] = []
    dropped = set(entry.line_hashes).intersection(recurring)

    def own(role: Role) -> str:
        if not dropped:
            return entry.text_of(role)
        kept: list[str] = []
        for line in entry.text_of(role).splitlines():
            (routine if line_hash(line) in dropped else kept).append(line)
        return "\n".join(kept)

    titles = [entry.title, entry.topic]
    goal = entry.text_of("goal")
    if not subject_of(entry.title):  # Under "Session 12", the stated goal is the real title.
        first, _, goal = goal.partition("\n")
        titles = [first, entry.topic]
        routine.append(entry.title)
    claims = own_claims(entry, recurring)
    kinds = Counter(claim.kind for claim in claims)
    changes = sum(kinds[kind] for kind in _CHANGES)
    # Beside an edit to its own notes, the items of a list describe that edit.
    kept_notes = changes == kinds["item"] and any(claim.name == STATE_FILE for claim in claims)
    made_nothing = entry.sections != () and (kept_notes or not changes)
    return Document(
        title="\n".join(filter(None, titles)),
        outcome="\n".join(filter(None, (goal, own("outcome")))),
        deliverables=entry.text_of("deliverables"),
        execution=own("execution"),
        body=own("body"),
        paths=_telling_paths(claims),
        commit_subjects=tuple(commit.subject for commit in commits_in(claims) if commit.subject),
        made_nothing=made_nothing,
        presumed=_presumed(entry, kinds, changes, kept_notes),
        made_something=any(claim.name == BUILT or claim.kind == "published" for claim in claims),
        last_resort=_last_resort(entry, kinds, changes),
        routine="\n".join(routine),
    )


def _presumed(
    entry: Entry, kinds: Counter[ClaimKind], changes: int, kept_notes: bool
) -> str | None:
    has_looked = not {"looked", "watched_ci", "rechecked"}.isdisjoint(entry.stances)
    if "idle" in entry.stances or not (changes or {"failed", "dead"}.isdisjoint(entry.stances)):
        return NOOP
    if kinds["finding"] >= _MANY and kinds["finding"] > changes + kinds["interaction"]:
        return "research"
    if not (changes or {"found_nothing", "watched_ci", "rechecked"}.isdisjoint(entry.stances)):
        return "monitoring" if has_looked else NOOP
    if not (changes or has_looked) and "blocked" in entry.stances:
        return NOOP
    return "cleanup" if kept_notes else None


def _last_resort(entry: Entry, kinds: Counter[ClaimKind], changes: int) -> str | None:
    signs = {
        "social": kinds["interaction"] > changes,
        "code": changes or kinds["verified"],
        "research": kinds["finding"],
        "monitoring": "looked" in entry.stances,
    }
    return next((category for category, holds in signs.items() if holds), None)


def _telling_paths(claims: list[Claim]) -> tuple[str, ...]:
    """A story that names one document among many unnamed changes is not about that document."""
    paths = files_in(claims)
    unnamed = sum(claim.kind == "result" for claim in claims)
    is_aside = len(paths) == 1 and paths[0].endswith(NOTE_SUFFIXES) and unnamed >= _MANY
    return () if is_aside else paths
