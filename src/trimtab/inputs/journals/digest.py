"""Cuts an entry's statements down to what is stored: bounded text, claims and line hashes."""

import string

from trimtab.core.redaction import redact
from trimtab.inputs.journals.boilerplate import MAX_LINE_HASHES, line_hash
from trimtab.inputs.journals.claims import claims_in
from trimtab.inputs.journals.entry import SUPPORTING, Claim, Role, Section
from trimtab.inputs.journals.headings import NUMBERED_SESSION, Part
from trimtab.inputs.journals.statements import Statement

MAX_CLAIMS = 60
_MAX_LINE = 240
_SHORTEST_SECRET = 8
_NEAR_SECRETS = ("key", "token", "secret", "passw", "bearer", "authorization", "://", "eyj")
_TOKEN_CHARACTERS = (string.ascii_letters + string.digits + "_-").encode()
_AS_ONE_LETTER = bytes.maketrans(_TOKEN_CHARACTERS, b"x" * len(_TOKEN_CHARACTERS))
_SHORTEST_TOKEN = b"x" * 15
_CHARACTERS: dict[Role, int] = {
    "goal": 400, "outcome": 900, "deliverables": 700, "execution": 1500, "body": 1000,
}  # fmt: skip
_ROLES: dict[Part, Role] = {role: role for role in _CHARACTERS} | {
    "background": "body",
    "plan": "body",
    "narration": "body",
}
_TURNS: dict[Part, int] = {"outcome": 0, "deliverables": 0, "background": 2, "plan": 2}
"""Room goes first to what matters most, wherever in the journal it was written."""
_INTENTIONS = ("goal", "plan", "narration")
_VAGUE = ("result", "item", "finding", "verified", "interaction", "upkeep")


def digest(
    title: str, statements: list[Statement]
) -> tuple[tuple[Section, ...], tuple[Claim, ...], tuple[int, ...]]:
    lines: dict[Role, list[str]] = {role: [] for role in _CHARACTERS}
    room = dict(_CHARACTERS)
    if not any(statement.part == "execution" for statement in statements):
        room["body"] += room["execution"]  # The story is told under headings of its own.
    claims: list[Claim] = []
    hashes: dict[int, None] = {}
    for statement in sorted(statements, key=_turn):
        if (role := _ROLES.get(statement.part)) is None:
            continue
        is_report = statement.part not in _INTENTIONS and len(claims) < MAX_CLAIMS
        if _is_data(statement):
            role = "body"
        made = list(claims_in(statement)) if is_report else []
        if not made and room[role] <= 0:
            continue
        text = _redacted(statement.text[: _MAX_LINE + 500])[:_MAX_LINE]
        line = 0
        is_headline = role != "body" and not lines[role]
        is_concrete = made and role != "body" and any(claim.kind not in _VAGUE for claim in made)
        may_recur = role not in ("goal", "deliverables") and not (is_headline or is_concrete)
        if may_recur and len(hashes) < MAX_LINE_HASHES:
            hashes[line := line_hash(text)] = None
        for claim in made:
            claims.append(_stored(claim, line))
        if room[role] > 0:
            lines[role].append(text)
            room[role] -= len(text) + 1
    if not any(claim.kind not in SUPPORTING for claim in claims):
        headline = Statement("outcome", NUMBERED_SESSION.sub("", title).lstrip(" :—–-"))
        claims += (_stored(claim, 0) for claim in claims_in(headline) if title[:1].isupper())
    sections = tuple(Section(role, "\n".join(kept)) for role, kept in lines.items() if kept)
    return sections, tuple(claims[:MAX_CLAIMS]), tuple(hashes)


def _turn(statement: Statement) -> int:
    return 2 if _is_data(statement) else _TURNS.get(statement.part, 1)


def _is_data(statement: Statement) -> bool:
    """A wide table mostly holds what was seen, not what was done."""
    return statement.part != "deliverables" and statement.text.count(" | ") >= 2


def _stored(claim: Claim, line: int) -> Claim:
    return Claim(
        claim.kind,
        claim.name if len(claim.name) < _SHORTEST_SECRET else _redacted(claim.name),
        claim.subject and _redacted(claim.subject),
        line,
    )


def _redacted(text: str) -> str:
    """Most lines could not hold a credential, and looking for one would be a tenth of the parse."""
    lowered = text.lower()
    for sign in _NEAR_SECRETS:
        if sign in lowered:
            return redact(text)
    return redact(text) if _SHORTEST_TOKEN in text.encode().translate(_AS_ONE_LETTER) else text
