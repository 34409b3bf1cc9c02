"""Reads tasks' state and priority from a label, such as the heading "Done" or a JSON key `todo`.

The result is a `Label`. For example, the heading "In progress" has the state `active`.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from trimtab.inputs.journals.markdown import plain
from trimtab.inputs.journals.wording import alternatives
from trimtab.inputs.tasks.task import CLOSED, PRIORITIES


class Label(NamedTuple):
    state: str
    priority: int = 0
    is_next: bool = False
    """Whether the label marks next steps that one session left for the next."""
    is_current: bool = False
    for_owner: bool = False
    is_vague: bool = False
    """Whether the word, such as "active" or "open", can also describe things that are not work."""


NEXT = Label("todo", is_next=True)
FOR_OWNER = Label("waiting", for_owner=True)


def words(spaced: str, unspaced: str = "(?!)") -> re.Pattern[str]:
    """A pattern that matches any of the given regexes, which are written one to a line.

    `spaced` ones match only whole words. `unspaced` ones, for Chinese, Japanese and Korean, match
    anywhere.
    """
    return re.compile(
        rf"(?<![a-zà-я])(?:{alternatives(spaced)})(?![a-zà-я])|{alternatives(unspaced)}", re.I
    )


_WORK = r"(?:tasks?|work|items?|issues?|bugs?|tickets?|actions?|stories|threads?|loops|requests?)"
_ENDS = r"(?! (?!for |when |of )\w)"
"""Requires the word before it to be the heading's subject: "Rules", but not "Rules engine"."""
OWNER = r"(?:owner|human|operator|maintainer|creator|founder|boss|user|you)"

WORK = words(
    rf"{_WORK}|to-?dos?|backlog|queue|roadmap|milestones?|kanban|board|sprint|plan|features?",
    "任务|任務|待办|待辦|タスク|課題|作業|やること|작업|할 ?일",
)
NOT_WORK = words(
    rf"""
    (?:^|\(|(?:entry|{_WORK}|pr|new \w+) )(?:template|examples?|samples?)(?! (?!for|entr|{_WORK})\w)
    (?:format|legend|schema|usage|conventions?|rules|principles|guidelines|life ?cycle){_ENDS}
    (?:runbook|playbook|procedures?|protocol|routine|non-goals){_ENDS}|^how to|for example
    (?:acceptance|success|exit|completion|done) criteria|definition of done|done when|test plan
    (?:pr|pull request|review|release|deploy|pre\W?\w+|daily|weekly|qa|test\w*|\w+ion) checklist
    (?:priority|status) (?:system|levels|definitions|values|scale)
    (?:before|after) (?:you|each|every|merging|committing|submitting)|(?:each|every) (?:session|run)
    """,
    "模板|示例|规则|原则|验收|テンプレ|フォーマット|ルール|手順|完了条件|毎回|凡例",
)
"""Matches headings whose checkboxes and bullets say how to work, not what to work on."""

# Order matters: the first pattern that matches the start of the text wins.
_LABELS = {
    FOR_OWNER: words(
        rf"""
        (?:needs?|requires?|for|asks? (?:for|of)|blocked (?:on|by)) (?:the |an? |my )?{OWNER}r?
        (?:awaiting|waiting (?:on|for)|pending|needs?) (?:the |an? )?(?:{OWNER}|approval|decision)s?
        (?:open |pending )?(?:questions?|requests?|decisions?|asks?) (?:for|to) (?:the )?\w+$
        (?:owner|human|operator|manual)(?:'s)? (?:{_WORK}|input|decisions?|to ?dos?|review|only)
        (?:approvals?|decisions?) (?:needed|required|queue|requests?)|escalations?
        """,
        """
        (?:等待|需要?|待)(?:用户|人工|人类|老板|主人|审批|批准)
        承認待|(?:オーナー|人間|ユーザー).{0,4}(?:待|依頼)
        """,
    ),
    Label("cancelled"): words(
        r"cancell?ed|dropped|abandoned|rejected|denied|won'?t ?(?:do|fix)|obsolete|superseded"
        r"|out of scope|not planned|skipped|duplicate|retired|killed|withdrawn|archived?",
        "已?取消|已?放弃|废弃|中止|撤回|却下|見送|归档|アーカイブ",
    ),
    Label("done"): words(
        r"""
        (?:recently |already |work |tasks? )?(?:done|completed?|finished|resolved|closed)
        fixed|shipped|merged|implemented|landed|released|published|posted|sent|deployed|delivered
        answered|verified|passed|succe(?:ss|eded)|mitigated|history|change ?log
        erledigt|hecho|completad[oa]s?|termin[ée]e?s?|conclu[ií]d[oa]s?|готово|сделано
        """,
        "(?:最近|本轮)?已?完成|已(?:解决|修复|发布|关闭)|完了|(?:対応|解決|実装)?済|완료",
    ),
    Label("someday"): words(
        r"parked|parking lot|ice ?box|someday|maybe|deferred|postponed|on hold|paused|ideas?"
        r"|wish ?list|shelved|draft",
        "保留|搁置|暂缓|暂停|いつか|アイデア|보류",
    ),
    Label("waiting"): words(
        r"block(?:ed|ers?)|(?:current|known|active|open) blockers?|waiting|awaiting|stuck"
        r"|(?:in|needs|under|ready for|pending) review|monitoring|needs \w+$|bloquead[oa]s?",
        "阻塞|等待|ブロック|待ち|待機|대기",
    ),
    NEXT: words(
        rf"""
        (?:(?:immediate|recommended|suggested|planned|proposed|concrete) )?next(?=$| ?[:(/&—–-])
        (?:\w+ )?next (?:steps?|actions?|up|{_WORK}|priorit\w+|focus|moves?|time)
        (?:\w+ )?(?:for )?(?:the )?next (?:session|cycle|run|iteration|wake|agent|shift|worker)s?
        what(?:'?s| is| comes)? (?:next|left)|what (?:remains|to do)|up next|(?:for )?tomorrow
        (?:\w+ )?follow ?ups?|action items?|planned (?:steps|actions)|carry ?(?:over|forward)
        (?:remaining|unfinished|outstanding)(?: {_WORK}|$)|still (?:to do|open)|left to do
        pr[oó]ximos pas+os|siguientes pasos|prochaines [ée]tapes|n[äa]chste schritte|следующие шаги
        """,
        """
        下一?步|下一?[轮次]|后续|接下来|明[日天]
        次回|次の(?:アクション|ステップ|タスク|一手|作業)|次に?やる|残(?:タスク|課題|作業)|다음
        """,
    ),
    Label("active", is_current=True): words(
        r"(?:work )?in (?:progress|flight)|wip|doing|under ?way|started|claimed|partial(?:ly)?"
        r"|en (?:curso|progreso|cours)|in arbeit|em andamento|в работе",
        "进行中|执行中|進行中|(?:現在)?着手中|作業中|対応中|진행",
    ),
    Label("todo", is_current=True, is_vague=True): words(
        "now|today|this week|current$", "今日|今週|今天|本周"
    ),
    Label("todo", PRIORITIES["low"]): words(
        r"later|future (?:work|tasks)|nice to have|long term(?=$| tasks)", "以后|今後|あとで"
    ),
    Label("todo"): words(
        rf"""
        to ?dos?|backlog|pending|not (?:yet )?(?:started|done|implemented)|planned|queued|unresolved
        (?:open|active|current|known|ready|new|upcoming|prioriti[sz]ed) (?:\w+ )?{_WORK}
        (?:priority|task|work) (?:queue|list|board)|(?:top |current )?priorities|tasks$
        pendientes?|pendentes?|por hacer|[àa] faire|offen|aufgaben|задачи
        """,
        "待办|待辦|待处理|待开始|待做|未开始|未完[成了]|任务(?:清单|列表|队列)"
        "|未着手|未対応|やること|할 ?일",
    ),
    Label("todo", is_vague=True): words(
        r"open|active|ready|new|queue$|proposed|approved|accepted|upcoming|inbox|triage"
    ),
}
_SIGNS = {
    "✅✔✓☑": Label("done"),
    "⬜☐□🔲⏳": Label("todo"),
    "🚧🔄": Label("active", is_current=True),
    "⏸": Label("someday"),
    "⛔": Label("waiting"),
    "🚫": Label("cancelled"),
}
_PRIORITIES = {
    "urgent": words("p0|urgent|critical|highest|asap", "紧急|緊急|最優先|最高|긴급"),
    "high": words("p1|high|important", "高|🔴"),
    "medium": words("p2|medium|med|normal", "中|🟡|🟠"),
    "low": words("p[3-9]|low|lowest|minor", "低"),
}
_SAYS_PRIORITY = re.compile(
    r"(?i)\bp\d\b(?! ?[\w=])|^p\d\b(?= \w+$)|\b(?:urgent|\w+[ -]priority|priority\W+\w+)\b"
    r"|[高中低][优優]先|[优優]先[级度]\W*."
    r"|紧急|緊急|最優先|(?:^|[(\[])(?:critical|high|medium|low)(?:$|[)\]])"
)
_ONLY_QUALIFIES = re.compile(
    rf"(?i) ?(?:$|[^a-z ]|(?:{_WORK}|{OWNER}|list|queue|steps?|plan|priorit\w+|should"
    r"|needed|required|for|to|in|on|of|at|by|from|and|after|before|this|next|up)\b)"
)
_NUMBERING = re.compile(r"^[\W_]*(?:\d+(?:\.\d+)*[.)]? +)?\W*")
_JOINS = re.compile(r"(?<=\w)[_-](?=\w)|(?<=[a-z])(?=[A-Z][a-z])")


@lru_cache(maxsize=4096)
def label_of(name: str) -> Label | None:
    """The label of a heading or a key. "Partial results" and "Next month's costs" have none."""
    for label, rest in _opening_labels(name):
        if (label.state in CLOSED and len(rest.split()) < 2) or _ONLY_QUALIFIES.match(rest):
            return label
    return None


@lru_cache(maxsize=4096)
def status_of(value: str) -> Label | None:
    """The label of a status value, from its opening words, or else from a symbol such as a tick."""
    worded = (label for label, _ in _opening_labels(value))
    sign = value.lstrip("*_ ").replace("[ ]", "☐").replace("[x]", "☑")[:1]
    signed = (label for signs, label in _SIGNS.items() if sign in set(signs))
    return next(worded, None) or next(signed, None)


def _opening_labels(source: str) -> Iterator[tuple[Label, str]]:
    """Each label that matches the start of the text, paired with the rest of the text."""
    name = _JOINS.sub(" ", _NUMBERING.sub("", plain(source[:200])))
    for label, pattern in _LABELS.items():
        if found := pattern.match(name):
            yield label, name[found.end() :]


def priority_of(value: str) -> int:
    """The priority in a priority field, or 0. For a number, the lowest is the most urgent."""
    value = re.sub(r"^\W*(\d)\b", r"p\1", value)[:30]
    found = (
        (it.start(), name) for name, names in _PRIORITIES.items() if (it := names.search(value))
    )
    return PRIORITIES.get(min(found, default=(0, ""))[1], 0)


def priority_in(text: str) -> int:
    """The priority that a heading or title states, or 0. A "high" in a sentence does not count."""
    found = _SAYS_PRIORITY.search(text)
    return priority_of(found[0]) if found else 0
