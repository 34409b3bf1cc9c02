"""Cuts an entry's statements down to what is stored: bounded text, deeds and line hashes."""

from trimtab.core.redaction import redact
from trimtab.inputs.journals.boilerplate import MAX_LINE_HASHES, line_hash
from trimtab.inputs.journals.deeds import deeds_in
from trimtab.inputs.journals.entry import SUPPORTING, Deed, Role, Section
from trimtab.inputs.journals.headings import NUMBERED_SESSION, Part
from trimtab.inputs.journals.statements import Statement

MAX_DEEDS = 60
_MAX_LINE = 240
_CHARACTERS: dict[Role, int] = {
    "goal": 400, "outcome": 900, "deliverables": 700, "execution": 1500, "body": 1000,
}  # fmt: skip
_ROLES: dict[Part, Role] = {role: role for role in _CHARACTERS} | {
    "background": "body",
    "plan": "body",
    "narration": "body",
}
_TURNS: dict[Part, int] = {"outcome": 0, "deliverables": 0, "background": 2, "plan": 2}
"""The order in which statements use up the size limits: lowest first, and 1 if not listed."""
_INTENTIONS = ("goal", "plan", "narration")
_VAGUE = ("result", "item", "finding", "verified", "interaction", "upkeep")


def digest(
    title: str, statements: list[Statement]
) -> tuple[tuple[Section, ...], tuple[Deed, ...], tuple[int, ...]]:
    lines: dict[Role, list[str]] = {role: [] for role in _CHARACTERS}
    room = dict(_CHARACTERS)
    if not any(statement.part == "execution" for statement in statements):
        room["body"] += room["execution"]  # The work is described under custom headings.
    deeds: list[Deed] = []
    hashes: dict[int, None] = {}
    for statement in sorted(statements, key=_turn):
        if (role := _ROLES.get(statement.part)) is None:
            continue
        is_report = statement.part not in _INTENTIONS and len(deeds) < MAX_DEEDS
        if _is_data(statement):
            role = "body"
        made = list(deeds_in(statement)) if is_report else []
        if not made and room[role] <= 0:
            continue
        text = redact(statement.text[: _MAX_LINE + 500])[:_MAX_LINE]
        line = 0
        is_headline = role != "body" and not lines[role]
        is_concrete = made and role != "body" and any(deed.kind not in _VAGUE for deed in made)
        may_recur = role not in ("goal", "deliverables") and not (is_headline or is_concrete)
        if may_recur and len(hashes) < MAX_LINE_HASHES:
            hashes[line := line_hash(text)] = None
        for deed in made:
            deeds.append(_stored(deed, line))
        if room[role] > 0:
            lines[role].append(text)
            room[role] -= len(text) + 1
    if not any(deed.kind not in SUPPORTING for deed in deeds):
        headline = Statement("outcome", NUMBERED_SESSION.sub("", title).lstrip(" :—–-"))
        deeds += (_stored(deed, 0) for deed in deeds_in(headline) if title[:1].isupper())
    sections = tuple(Section(role, "\n".join(kept)) for role, kept in lines.items() if kept)
    return sections, tuple(deeds[:MAX_DEEDS]), tuple(hashes)


def _turn(statement: Statement) -> int:
    return 2 if _is_data(statement) else _TURNS.get(statement.part, 1)


def _is_data(statement: Statement) -> bool:
    """Whether this is a row of a wide table, which usually holds observations and not work."""
    return statement.part != "deliverables" and statement.text.count(" | ") >= 2


def _stored(deed: Deed, line: int) -> Deed:
    return Deed(
        deed.kind,
        redact(deed.name),
        deed.subject and redact(deed.subject),
        line,
    )
