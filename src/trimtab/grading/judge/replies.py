"""Parses the judge's reply strictly. A bad reply gives no score: nothing is clamped or guessed."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from trimtab.core.limits import MIB
from trimtab.core.redaction import excerpt
from trimtab.core.taxonomy import canonical
from trimtab.core.text import one_line
from trimtab.grading.judge.faults import JudgeError
from trimtab.grading.judge.rubric import PART_WEIGHTS

MAX_REPLY_BYTES = 4 * MIB
MAX_REASON_CHARS = 400


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    truncated: bool = False
    declined: bool = False
    input_tokens: int | None = None
    output_tokens: int | None = None


def read_reply(reply: Reply, categories: Collection[str]) -> dict[str, Any]:
    """The fields of a scored verdict, or JudgeError."""
    if reply.declined:
        raise JudgeError("declined", "The model declined to assess the session")
    answer = only_object(reply.text)
    if answer is None and reply.truncated:
        raise JudgeError("truncated", "The reply was cut off before its verdict")
    if answer is None:
        raise JudgeError("unparseable", f"The reply is no verdict: {tidy(reply.text, 80)!r}")
    parts = {part: _share(part, answer.get(part)) for part in PART_WEIGHTS}
    category = str(answer.get("category"))
    suggested = category if category in categories else canonical(category, {})
    return parts | {
        "score": round(sum(PART_WEIGHTS[part] * value for part, value in parts.items()), 4),
        "category": suggested if suggested in categories else None,
        "reason": tidy(str(answer.get("reason") or "")),
    }


def tidy(text: str, limit: int = MAX_REASON_CHARS) -> str:
    """A provider's text, redacted and shortened to one line for storing and showing."""
    return one_line(excerpt(text, 2 * limit), limit)


def count(tokens: object) -> int | None:
    return tokens if isinstance(tokens, int) else None


def only_object(text: str) -> dict[str, Any] | None:
    """The single JSON object in the text, which prose or a code fence may surround.

    None if there is none, or if there are two, since one may be quoted from the session.
    """
    if not text.lstrip().startswith("{"):
        text = text.rpartition("</think>")[2].partition("<think>")[0]
    try:
        answer = json.loads(text[text.index("{") : text.rindex("}") + 1], strict=False)
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, dict) else None


def _share(part: str, value: object) -> float:
    try:
        number = float(str(value))  # Via `str`, so that `true` is not read as 1.
    except ValueError:
        raise JudgeError("unparseable", f"The reply has no number for {part}") from None
    if not 0 <= number <= 1:
        raise JudgeError("out_of_range", f"The reply gives {part} as {number:g}, not from 0 to 1")
    return number
