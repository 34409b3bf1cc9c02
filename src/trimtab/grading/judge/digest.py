"""Builds the digest: all that the judge is told about a session, size-limited and redacted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from trimtab.core.evidence import Commit, Evidence
from trimtab.core.redaction import redact
from trimtab.core.text import plural, printable
from trimtab.grading.session_inputs import SessionInputs

MAX_TEXT_CHARS = 8000
MAX_PURPOSE_CHARS = 600
MAX_LISTED = 15
MAX_LINE_CHARS = 120
EARLIER_TITLES = 5
# Send only counts. With the rules' conclusions too, the judge would echo Trimtab's own grade.
_COUNTS = (
    "prs_opened", "prs_merged", "ci_fixes", "issues_closed", "published", "interactions",
    "tool_calls", "tool_failures",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Digest:
    content_key: str
    category: str
    content: dict[str, object]


class Context(NamedTuple):
    """Extra material for the judge that `SessionInputs` does not hold."""

    journal: str = ""
    """The session's journal entry as written, if the file can still be read."""
    purpose: str = ""
    earlier_titles: tuple[str, ...] = ()


def make_digest(
    session: SessionInputs, content_key: str, category: str, context: Context
) -> Digest:
    shown = session.evidence.get("transcript") or session.evidence.get("record") or Evidence()
    commits = session.commits or shown.commits
    changed = _changed_files(commits, shown.files)
    claimed = session.evidence.get("journal", Evidence())
    counts = {"commits": len(commits), "files": len(changed)}
    counts |= {name: getattr(shown, name) for name in _COUNTS}
    content: dict[str, object] = {
        "title": _line((session.journal and session.journal.title) or session.title),
        "text": _share_the_space(_texts(session, context.journal)),
        "commits": _listed(map(_with_its_size, commits)),
        "files": _listed(f"{path} ({plural(n, 'line')})" if n else path for path, n in changed),
        "files_only_mentioned": _listed(sorted(set(claimed.files) - dict(changed).keys())),
        "counts": {name: count for name, count in counts.items() if count},
        "project_purpose": _tidy(context.purpose)[:MAX_PURPOSE_CHARS],
        "earlier_sessions": _listed(context.earlier_titles),
    }
    return Digest(content_key, _line(category), content)


def _texts(session: SessionInputs, written: str) -> dict[str, str]:
    texts = {}
    if transcript := session.transcript:
        texts["request"] = transcript.prompt
        texts["commands"] = "\n".join(transcript.commands)
        texts["last_message"] = transcript.last_message
    if journal := session.journal:
        texts["journal"] = written or "\n".join(section.text for section in journal.sections)
    if record := session.record:
        texts["deliverables"] = "\n".join(record.deliverables or ())
        texts["outcome"] = ": ".join(filter(None, (record.outcome, record.failure_reason)))
    return texts


def _changed_files(commits: Iterable[Commit], written: Iterable[str]) -> list[tuple[str, int]]:
    """Each changed file and its changed lines (0 if git has no count), largest first."""
    lines = dict.fromkeys(written, 0)
    for commit in commits:
        for path, count in zip(commit.paths, commit.lines or [0] * len(commit.paths), strict=False):
            lines[path] = lines.get(path, 0) + count
    return sorted(lines.items(), key=lambda item: (-item[1], item[0]))


def _with_its_size(commit: Commit) -> str:
    if not commit.lines:
        return commit.subject
    size = f"{plural(sum(commit.lines), 'line')} in {plural(len(commit.paths), 'file')}"
    return f"({size}) {commit.subject}"


def _share_the_space(sections: Mapping[str, str]) -> dict[str, str]:
    """Fit the sections into `MAX_TEXT_CHARS`.

    Short ones stay whole. Long ones lose their middles, as the aim and the result are at the ends.
    """
    texts = {name: _tidy(text) for name, text in sections.items() if text.strip()}
    space = MAX_TEXT_CHARS
    for done, name in enumerate(sorted(texts, key=lambda name: (len(texts[name]), name))):
        half = space // (len(texts) - done) // 2
        if len(texts[name]) > 2 * half:
            texts[name] = f"{texts[name][: half - 1]}…{texts[name][-half:]}"
        space -= len(texts[name])
    return texts


def _tidy(text: str) -> str:
    """Redact the text and collapse its whitespace. Call it before a cut can split a secret."""
    lines = (" ".join(line.split()) for line in redact(printable(text)).splitlines())
    return "\n".join(filter(None, lines))


def _line(text: str) -> str:
    return " ".join(_tidy(text).split())[:MAX_LINE_CHARS]


def _listed(texts: Iterable[str]) -> list[str]:
    return list(map(_line, [text for text in texts if text][:MAX_LISTED]))
