"""Guesses from a file's or folder's name whether it is a journal or another kind of document."""

import re
from collections.abc import Iterable
from typing import Literal

_JOURNAL = (
    r"journals?|diar(?:y|ies|io)|diário|(?:work|dev|agent|run|session)?[ _-]?log(?:s|book)?"
    r"|(?<!in[-_ ])progress|sessions?|hand-?o(?:ff|ver)s?"
    r"|sesi[oó]n(?:es)?|sess(?:ão|ões|ioni)|sitzung(?:en)?"
    r"|tagebuch|bit[aá]cora|dziennik|журнал|дневник|сесси[яи]",
    "日誌|日志|日記|日记|日報|作業ログ|作業記録|開発ログ|セッション|引き?継ぎ?|進捗|会话|工作记录|进度|進度"
    "|일지|세션",
)
_OTHER = (
    r"change[ _-]?(?:log|set)?s?|releases?|news(?:letters?)?|what'?s ?new|blogs?|posts?|articles?"
    r"|drafts?|adrs?|decisions?|rfcs?|proposals?|plans?|planning|specs?|prds?|designs?|roadmap"
    r"|chats?|meetings?|minutes|agendas?|stand-?ups?|prompts?|skills?|commands?|instructions?"
    r"|guides?|tutorials?|readme|references?|migrations?|tests?|errors?"
    r"|reuni(?:[oó]n(?:es)?|ões)|réunions?|actas?|protokolle?",
    "変更履歴|更新履歴|更新日志|更新日誌|变更|議事|会議|会议|會議|計画|计划|設計|设计|仕様|博客|ブログ|周报|週報"
    "|회의|변경",
)
_TOPIC = (
    r"tasks?|todos?|backlog|issues?|bugs?|research|reviews?|qa|retro(?:spective)?s?|post-?mortems?"
    r"|incidents?|lessons?|learnings?|digests?|weekly",
    "任务|タスク|調査|调研",
)
"""These make a name `doubtful`: they may be a session's topic, but usually name other documents."""
_NOT_IN_USE = re.compile(
    r"(?i)archive|backup|example|sample|template|schema|\b(?:old|done|completed)\b"
)


def _pattern(spaced: str, unspaced: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![^\W\d_])(?:{spaced})(?![^\W\d_])|{unspaced}")


Hint = Literal["other", "journal", "doubtful"]
_HINTS: dict[Hint, re.Pattern[str]] = {
    "other": _pattern(*_OTHER),
    "journal": _pattern(*_JOURNAL),
    "doubtful": _pattern(*_TOPIC),
}


def hint_of(names: Iterable[str]) -> Hint | None:
    """The hint of the first name to match. A "task log" is a journal; a "decision log" is not."""
    hints = (hint for name in names for hint, words in _HINTS.items() if words.search(name))
    return next(hints, None)


def seems_in_use(name: str) -> bool:
    """False for an archive, a backup or an example."""
    return not _NOT_IN_USE.search(name)
