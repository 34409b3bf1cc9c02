"""All that a judge is told about a session: bounded, and with credentials removed."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from trimtab.core.evidence import Evidence
from trimtab.core.redaction import excerpt

# These shape `content_key`: changing one makes users pay for their verdicts again.
MAX_TEXT_CHARS = 6000
MAX_SECTIONS = 20
MAX_LISTED = 15
MAX_LINE_CHARS = 120
# Counts only. The rules' readings of a session stay out, or the judge would echo the grader.
_COUNTS = (
    "prs_opened", "prs_merged", "ci_fixes", "issues_closed", "published", "interactions",
    "tool_calls", "tool_failures",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Digest:
    title: str
    category: str
    sections: tuple[tuple[str, str], ...] = ()
    commits: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    counts: tuple[tuple[str, int], ...] = ()

    @property
    def content(self) -> dict[str, object]:
        return {
            "title": self.title,
            "text": dict(self.sections),
            "commits": self.commits,
            "files": self.files,
            "counts": dict(self.counts),
        }

    @property
    def content_key(self) -> str:
        """It leaves out the category, so that a relabelled session is not paid for again."""
        return hashlib.sha256(json.dumps(self.content, sort_keys=True).encode()).hexdigest()[:32]

    @property
    def is_stub(self) -> bool:
        """Too little to judge. A model shown nothing gives a low score, not an honest blank."""
        return not (self.sections or self.commits or self.files or (self.title and self.counts))


def make_digest(
    *, title: str, category: str, sections: Mapping[str, str], evidence: Evidence
) -> Digest:
    counts = {"commits": len(evidence.commits), "files": len(evidence.files)}
    counts |= {name: getattr(evidence, name) for name in _COUNTS}
    return Digest(
        title=_line(title),
        category=_line(category),
        sections=_share_the_space(sections),
        commits=_listed(commit.subject for commit in evidence.commits),
        files=_listed(sorted(evidence.files)),
        counts=tuple((name, count) for name, count in counts.items() if count),
    )


def _share_the_space(sections: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """Short sections stay whole and long ones are cut alike, so none crowds out the outcome."""
    filled = [(name, text) for name, text in sections.items() if text.strip()]
    if len(filled) > MAX_SECTIONS:  # The opening gives the aim, and the end the result.
        filled = filled[: MAX_SECTIONS // 2] + filled[-MAX_SECTIONS // 2 :]
    texts = {_line(name): _tidy(text) for name, text in filled}
    space = MAX_TEXT_CHARS
    for done, name in enumerate(sorted(texts, key=lambda name: (len(texts[name]), name))):
        share = space // (len(texts) - done)
        if len(texts[name]) > share:
            texts[name] = texts[name][: share - 1] + "…"
        space -= len(texts[name])
    return tuple(texts.items())


def _tidy(text: str) -> str:
    lines = (" ".join(line.split()) for line in excerpt(text, 2 * MAX_TEXT_CHARS).splitlines())
    return "\n".join(filter(None, lines))


def _line(text: str) -> str:
    return " ".join(excerpt(text, MAX_LINE_CHARS).split())


def _listed(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(_line, [text for text in texts if text][:MAX_LISTED]))
