"""Parses the model's reply to a review. It limits lengths and counts, but verifies no claim."""

from typing import Any, Literal, NamedTuple

from trimtab.grading.judge.faults import JudgeError
from trimtab.grading.judge.replies import Reply, only_object, tidy
from trimtab.review.log import InputSetting, Section
from trimtab.review.prompt import (
    MAX_ITEMS,
    MAX_PROBLEMS,
    MAX_QUOTES,
)

TITLE_CHARS = 200
FIX_CHARS = 400
MAX_PROPOSALS = 5
"""The most values that a reply may propose for each setting."""
_TEXT_CHARS = 1000
_SETTINGS: dict[str, InputSetting] = {
    "journals": "journals", "records": "records", "tasks": "tasks", "agents": "git_authors",
}  # fmt: skip
_MOST: dict[Section, int] = {"problems": MAX_PROBLEMS, "open_work": MAX_ITEMS, "done": MAX_ITEMS}


class Claim(NamedTuple):
    section: Section
    title: str
    fix: str
    needs: Literal["owner", "agent"]
    quotes: list[str]
    same_as: str
    """The id of the same item in the brief (the text that the model was sent), if it gave one."""


class Answer(NamedTuple):
    claims: list[Claim]
    proposals: list[tuple[InputSetting, str]]
    """A setting in `[inputs]`, and a value to add to it."""


def read_answer(reply: Reply) -> Answer:
    """Parse the reply into claims and proposals. Raises JudgeError if it is not a review."""
    if reply.declined:
        raise JudgeError("declined", "The model declined to review the brief")
    document = only_object(reply.text) or {}
    sections = {name: document[name] for name in _MOST if document.get(name) is not None}
    if not sections or not all(map(_is_a_list_of_items, sections.values())):
        if reply.truncated:
            raise JudgeError("truncated", "The reply was cut off")
        raise JudgeError("unparseable", f"The reply is no review: {_plain(reply.text, 80)!r}")
    claims = (_claim(name, it) for name, items in sections.items() for it in items[: _MOST[name]])
    inputs = document["inputs"] if isinstance(document.get("inputs"), dict) else {}
    proposals = [
        (setting, value)
        for key, setting in _SETTINGS.items()
        for value in _texts(inputs.get(key), MAX_PROPOSALS)
    ]
    return Answer([claim for claim in claims if claim.title], proposals)


def _is_a_list_of_items(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _claim(section: Section, item: dict[str, Any]) -> Claim:
    return Claim(
        section,
        title=_plain(item.get("title"), TITLE_CHARS),
        fix=_plain(item.get("fix"), FIX_CHARS),
        needs="owner" if _plain(item.get("needs"), 10).lower() == "owner" else "agent",
        quotes=_texts(item.get("quotes"), MAX_QUOTES),
        same_as=_plain(item.get("id"), 80),
    )


def _plain(value: object, limit: int) -> str:
    """Tidy a model's text. Backticks are removed, as Trimtab presents text in them as a command."""
    return tidy(value, limit).replace("`", "") if isinstance(value, str) else ""


def _texts(value: object, most: int) -> list[str]:
    values = value[:most] if isinstance(value, list) else [value]
    texts = (tidy(text, _TEXT_CHARS) for text in values if isinstance(text, str))
    return list(dict.fromkeys(filter(None, texts)))
