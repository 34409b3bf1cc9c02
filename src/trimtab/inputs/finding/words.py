"""What a name hints at. Shape comes first; names settle what shape cannot, as plan or report."""

import re
from collections.abc import Iterable
from typing import Literal

_JOURNAL = (
    r"journals?|diar(?:y|ies|io)|diário|(?:work|dev|agent|run|session)?[ _-]?log(?:s|book)?"
    r"|progress|sessions?|hand-?o(?:ff|ver)s?|sesi[oó]n(?:es)?|sess(?:ão|ões|ioni)|sitzung(?:en)?"
    r"|tagebuch|bit[aá]cora|dziennik|журнал|дневник|сесси[яи]",
    "日誌|日志|日記|日记|日報|作業ログ|作業記録|開発ログ|セッション|引き?継ぎ?|進捗|会话|工作记录|进度|進度"
    "|일지|세션",
)
_OTHER = (
    r"change[ _-]?(?:log|set)?s?|releases?|news(?:letters?)?|what'?s ?new|blogs?|posts?|articles?"
    r"|drafts?|adrs?|decisions?|rfcs?|proposals?|plans?|planning|specs?|prds?|designs?|roadmap"
    r"|chats?|meetings?|minutes|agendas?|stand-?ups?|prompts?|skills?|commands?|instructions?|guides?"
    r"|tutorials?|readme|references?|research|reviews?|qa|retro(?:spective)?s?|post-?mortems?"
    r"|incidents?|lessons?|learnings?|tasks?|todos?|backlog|issues?|bugs?|migrations?|digests?|weekly"
    r"|reuni(?:[oó]n(?:es)?|ões)|réunions?|actas?|protokolle?",
    "変更履歴|更新履歴|更新日志|更新日誌|变更|議事|会議|会议|會議|計画|计划|設計|设计|仕様|博客|ブログ|周报|週報"
    "|회의|변경",
)


def _pattern(spaced: str, unspaced: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![^\W\d_])(?:{spaced})(?![^\W\d_])|{unspaced}")


_JOURNAL_WORD, _OTHER_WORD = _pattern(*_JOURNAL), _pattern(*_OTHER)


def hint_of(names: Iterable[str]) -> Literal["journal", "other"] | None:
    """The first name that says anything decides. A "decision log" is no journal."""
    for name in names:
        if _OTHER_WORD.search(name):
            return "other"
        if _JOURNAL_WORD.search(name):
            return "journal"
    return None
