"""Keywords that show whether a line reports trouble: a failure, a wait, or doing nothing."""

import re
from collections.abc import Iterable

from trimtab.inputs.tasks.owner import waits_on_owner
from trimtab.inputs.tasks.written.labels import words
from trimtab.insights.recurring.grouping import Wording, wording

OPENING_CHARS = 160
"""Only this much of a sentence is searched. If trouble comes later, it is not the main point."""

WENT_WRONG = words(
    r"""
    fail(?:ed|ing|ures?)(?![-_.]\w| mode| pattern)|(?:still|always) fails|error(?=:)|errored
    timed out|timeout(?=\W*$| \(| after)
    h[au]ngs?|hanging|crash(?:ed|ing)|killed|denied|refused|unauthori[sz]ed|forbidden|expired
    unavailable|unreachable|exhausted|exceeded|rate.limited|(?:is|still|remains) (?:broken|down)
    fall[oó]|falhou|[ée]chec|[ée]chou[ée]|fehlgeschlagen|fehler|ошибка|сбой|не удалось
    """,
    "失败|失敗|报错|超时|崩溃|不可用|耗尽|被拒|エラー|タイムアウト|拒否|실패|오류",
)
HELD_UP = words(
    r"""
    blocked|stuck|stalled|awaiting|waiting (?:on|for)|unanswered|overdue|no (?:response|reply) yet
    (?:needs|requires|pending) (?:\w+ )?approval|approval (?:needed|required|request\w*)
    bloquead[oa]s?|esperando|aguardando|bloqu[ée]e?s?|en attente|blockiert|wartet|заблокирован\w*
    """,
    "阻塞|等待|卡住|待审批|ブロック中|待ち|대기|차단",
)
DID_NOTHING = words(
    r"""
    (?<!ci )skip(?:ped|ping)?(?![ -](?:ci|actions))|no.?op|idle|stand.?by
    nothing (?:to|new)|no (?:new )?(?:work|tasks?)
    duplicates?|already (?:done|complete\w*|implemented)
    sin cambios|omitid[oa]|übersprungen|пропущен\w*
    """,
    "跳过|无任务|无事|待命|重复|スキップ|何もしな|重複|건너",
)
_PERSON = words("owner|human|operator|maintainer|creator|approvals?", "人工|人間|承認|审批")
_SIGNS = (WENT_WRONG, HELD_UP, DID_NOTHING)

# Text that reports no trouble despite a keyword: a count of zero ("0 failed"), a number in a table,
# a rule ("must"), or a wait that has only just begun.
_NO_REPORT = words(
    r"""
    (?:(?<![\d:.])0|no|none|zero|nothing|not|without) (?:\w+ ){0,3}(?:fail|block|stuck|err|wait)\w*
    (?:fail|block|error|a?wait|stall)\w*(?: \w+){0,2}\W{1,5}(?:0(?![\d:.])|none|n/a|false|null)
    (?:fail|block|error|wait)\w*\W{1,4}(?:no\W*$|\[\]|"")|\w+n't (?:fail|block)\w*
    ^\W*(?:failed|blocked) \w+ ?[:|][\W\d]+$|should|must
    (?:awaiting|waiting (?:on|for)) (?:the )?(?:ci|build)|now a?waiting|opened
    """,
    r"等待\s?(?:ci|构建)|无(?:失败|阻塞)|なし",
)
_IS_OVER = words(
    r"""
    no longer|at first|initially|as expected|(?<!not )(?:fixed|resolved|corrected|unblocked)
    (?:now|then|all|it|tests) pass\w*|pass\w* now|passed|(?:is|are|now|all) green
    (?:failed|blocked) once
    """,
    "已修复|已解决|修正|解消|✅|✓|✔",
)
# Before a trouble keyword, these words make it hypothetical ("if"), past ("yesterday"), or the
# subject of the work ("fix").
_LEADS_AWAY = words(
    r"""
    if|when|unless|rather than|instead of|never|avoid|prevents?|handl(?:e[sd]?|ing)
    previous(?:ly)?|already|earlier|remember|recall|as noted|yesterday|last week
    fix(?:es)?|(?<!git )add(?:ed|s)?|implement\w*|wrote
    """,
    "如果|若|修复|場合",
)
_KEY = re.compile(r"""(?i)^\W*(?:status|state|result|outcome|reason|details?)\W*:""")


def reports_trouble(text: str, then: str = "") -> bool:
    """Whether the text reports an unresolved failure or wait.

    `then` is the text that follows, which may say that the failure was fixed.
    """
    opening = text[:OPENING_CHARS]
    if not (sign := WENT_WRONG.search(opening) or HELD_UP.search(opening)):
        return False
    is_over = _IS_OVER.search(text) or (sign.re is WENT_WRONG and _IS_OVER.search(then))
    return not (is_over or _NO_REPORT.search(text) or _LEADS_AWAY.search(text, 0, sign.start()))


def is_for_the_owner(texts: Iterable[str]) -> bool:
    """Whether any of these texts about a wait shows that it is waiting for a person."""
    return any(_PERSON.search(text) or waits_on_owner([text]) for text in texts)


def has_sign_of_trouble(text: str) -> bool:
    return any(sign.search(text) for sign in _SIGNS)


def subject_of(text: str) -> Wording:
    """The text's words, without those that only say that something is wrong."""
    text = _KEY.sub("", text)
    for sign in _SIGNS:
        text = sign.sub(" ", text)
    return wording(text)
