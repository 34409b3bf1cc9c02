"""Reads a journal entry's *stances*: what it says about how the session went, such as `failed`."""

import re
from collections.abc import Sequence

from trimtab.inputs.bookkeeping import is_session_note
from trimtab.inputs.journals.blockers import ends_blocked
from trimtab.inputs.journals.deeds import deeds_in
from trimtab.inputs.journals.entry import BUILT, SUPPORTING, Deed, Stance
from trimtab.inputs.journals.statements import Content, Statement
from trimtab.inputs.journals.wording import any_of

_NOTHING_TO_DO = any_of(r"""
    nothing (?:\w+ )?to (?:do|act|report|fix|triage|review|reply|answer|change)
    nothing (?:\w+ )?(?:actionable|new|found|need\w+|requir\w+|changed|urgent)
    found nothing|none (?:found|needed|actionable)
    no (?:\w+ ){0,2}(?:actions?|work|changes?|repl\w+) (?:\w+ )?(?:needed|required|necessary|taken)
    no (?:\w+ ){0,2}(?:work|tasks?) (?:\w+ )?(?:available|identified|found|to do)
    no (?:new|actionable|open|unread|pending|unblocked|unclaimed|relevant|eligible|matching) \w+
    no \w+ (?:met|matched|qualified|triggered)|no (?:notification|alert|message)s? (?:was )?sent
    (?:exit|stopp?|end)\w* (?:silently|quietly|early|without \w+)|^no (?:tasks?|activity)|^skip
    no (?:\w+ )?(?:issues|problems|failures|anomalies|alerts|bugs|signals?) (?:found|detected)
    no (?:trades?|changes? since)|made no changes|nothing (?:else|more) (?:i can|to) do
    (?:all|everything) (?:\w+ ){0,2}(?:clear|healthy|quiet|nominal|normal|fine|operational|blocked)
    nothing (?:of note|notable|unusual)
    ^(?!.*\b(?:tests?|build)\b).*\ball (?:\w+ ){0,2}(?:clean|green)
    idle(?! \w)|idle (?:session|cycle|run)|no-?op|steady.state|quiet (?:day|session|cycle|run)
    heartbeat.ok
    (?:queue|inbox|backlog|list) (?:is |was )?(?:still )?empty
    already (?:been )?(?:completed|done|fixed|resolved|addressed)
""")
_IDLE = any_of(r"""
    (?:idle|no-?op)(?! \w)|(?:was|stayed|remained) idle
    (?:idle|no-?op|blocked|skipped|empty) (?:session|cycle|run)
    nothing (?:\w+ )?(?:to do|actionable|has changed)|^no (?:tasks?|posts?)(?! \w)|heartbeat.ok
    no (?:further |other )?actions? (?:\w+ )?(?:needed|required|necessary|taken|available)
    all (?:\w+ ){0,2}blocked
    already (?:been )?(?:completed|done)
    no (?:new |actionable )?(?:work|content|output|posts?)(?! \w)
    no (?:new )?(?:work|content|output|posts?) (?:was )?(?:done|created|produced|available|possible)
    no work to do
""")
_WAITING_ON_CI = any_of(r"""
    (?:wait|watch|poll)\w* (?:\w+ ){0,3}(?:ci|checks|tests?|build|pipeline)
    (?:ci|checks?|tests?|build|pipeline) (?:\w+ ){0,2}(?:still running|queued|pending|in progress)
""")
_FAILED = any_of(r"""
    ^(?:failed|failure|error|aborted|crashed|timed out|timeout|incomplete|unsuccessful)(?! \w)
    ^failed to
    (?:session|run|attempts?|cycle) (?:\w+ )?(?:failed|crashed|aborted|timed out)
    gave up|giving up|no progress
    ran out of (?:time|turns|context|tokens|budget)
    (?:could ?n[o']t|unable to|did ?n[o']t) (?:complete|finish|fix|get|resolve|proceed|reproduce)
    exit(?:ed)? (?:with )?(?:code|status) [1-9]\d*|nothing (?:was |got )?(?:posted|sent) *\.
""")
_GIVEN_UP = any_of(r"""
    (?:revert|reject|discard|abandon)(?:ed)? (?:it|everything|all|my \w+)(?: all)?(?! \w)
    (?:revert|reject|discard|abandon)(?:ed)? (?:the|this|my) (?:change|candidate|attempt|patch)\w*
    (?:change|candidate|attempt|patch)\w* (?:was |were )?(?:reverted|rejected|discarded|abandoned)
    rolled (?:it |everything )?back(?! \w)|^(?:\w+: )?(?:reject|revert|discard)(?:ed)?(?! \w)
    nothing (?:was |got )?(?:shipped|landed|worked)|(?:neither|none of \w+) (?:\w+ )?worked
    (?:it|that|this|fix) (?:still )?(?:did ?n[o']t|does ?n[o']t) (?:work|help)
    (?:build|it|^tests) (?:is |are )?still (?:fails?|failing|broken|crashes)|gave up
    no commits (?:were )?made|no code (?:was )?shipped
""")
_RECOVERED = any_of(r"instead|now works|worked|tests (?:now )?pass\w*|green|succeeded|faster")
_REFUSED = any_of(r"""
    (?:could ?n[o']t|can ?n?[o']t|unable to) (?:post|comment|reply|send|publish|contribute|push)
    (?:could ?n[o']t|can ?n?[o']t|unable to) (?:connect|authenticate|log in|start|run anything)
    (?:account|agent|access|token|key|i'm|i am) (?:\w+ ){0,3}(?:suspended|banned|revoked|expired)
    (?:permission|access) denied|40[13] (?:unauthorized|forbidden)|authentication failed
""")
_TURN = r"(?:session|cycle|run|day|iteration|round|check)s?"
_RECHECK = any_of(rf"""
    re-?(?:verif|confirm|validat)\w+|(?:verified|confirmed|validated) (?:\w+ ){{0,3}}again
    (?:verif|validat)\w+ (?:of |that )?(?:the )?(?:(?:previous|last|prior) {_TURN}|{_TURN} \d+)
    (?:same as|unchanged (?:from|since)) (?:the )?(?:last|previous|yesterday|{_TURN} #?\d+)
    (?:remains|still|already) (?:100% |fully )?complete|for the \w+th time
""")
_ONLY_A_NOTICE = any_of(r"""
    (?:acknowledge?ments?|status (?:update|report))$
    final (?:\w+ )?(?:wrap|wrap-up|status|confirmation|sign-off)
""")
_DEAD = any_of(r"""
    no tool calls|never (?:started|ran)|empty session|did nothing(?! but| except)
    (?:died|crashed|exited) (?:at|on|before) (?:start|launch|doing)\w*
""")
_PROVIDER = "api|provider|model|llm|anthropic|openai|openrouter|claude|gemini"
_PROVIDER_ERROR = any_of(rf"""
    api error\W{{1,3}}(?:401|429|5\d\d|overloaded|connection error|request timed out)
    overloaded_error|rate_limit_error|insufficient_quota|529\W{{1,3}}overloaded
    (?:{_PROVIDER}) (?:is |was )?(?:overloaded|unavailable|outage)
    credit balance is too low|usage limit (?:\w+ )?(?:reached|exceeded)|hit (?:\w+ )?usage limit
""")
_BACKEND_FAULT = any_of(r"rate.?limit\w*|quota|overloaded|out of credits?|429|50[023]|529")
_NEVER_BEGAN = any_of(r"""
    (?:session|run|agent) (?:could ?n[o']t|did ?n[o']t|failed to|never) (?:start|launch|beg)\w*
""")
_LOOKED = any_of(r"""
    (?:check|scann|review|look|verifi|inspect|monitor|investigat|search|examin|poll|survey)ed
    (?:tri|attempt|analy[sz]|audit|test|explor|evaluat|assess|research|debugg|work|plann)ed
    ran|read|spent|green|healthy|passing|unchanged
""")
_QUOTED = re.compile(r'"[^"\n]{1,400}"')
_SHIPPED = ("commit", "pr_opened", "pr_merged", "published")
_SHORT_ENTRY = 12
_STUB_ENTRY = 4


def read_stances(title: str, content: Content, deeds: Sequence[Deed]) -> tuple[Stance, ...]:
    said = [s for s in content.statements if s.part in ("outcome", "execution", "body")]
    story = [statement.text for statement in said]
    outcome = [statement.text for statement in said if statement.part == "outcome"]
    status = content.fields.get("status", "")
    headline = [title, *(outcome[:2] or story[:1])]
    # In a long journal, a passing "no new issues" or "attempt failed" is not the conclusion.
    ends = story if len(story) <= _SHORT_ENTRY else [*story[:3], *story[-2:]]
    conclusion = _own_words([title, status, *outcome[:_SHORT_ENTRY], *ends])
    opening = (Statement("outcome", line) for line in [*headline, *outcome[2:4]])
    shipped = any(deed.kind in _SHIPPED and _is_work(deed) for deed in deeds)
    decided = [s.text for s in content.statements if s.label.lower() == "decision"]
    idle = _says(_IDLE, _own_words([*headline, status, *decided[:2]])) and not any(
        _is_work(deed) for statement in opening for deed in deeds_in(statement)
    )
    nothing = idle or _says(_NOTHING_TO_DO, conclusion)
    # Sessions that ship also meet errors on the way, and end with CI still running.
    worked = any(map(_is_work, deeds))
    failed = _says(_FAILED, _own_words([status, *outcome[:1]]) if worked else conclusion)
    failed = failed or (not worked and _says(_REFUSED, _own_words(story[-_SHORT_ENTRY:])))
    failed = failed or (not shipped and _was_given_up(title, outcome, said))
    # The entry also counts as failed if it ends while saying what it is about to do.
    failed = failed or (not worked and [s.part for s in content.statements[-1:]] == ["narration"])
    goal = [s.text for s in content.statements if s.part == "goal"][:1]
    unfinished = content.is_unfinished or content.open_tasks > max(2, len(said) / 3)
    found: dict[Stance, object] = {
        "idle": idle,
        "found_nothing": nothing,
        "watched_ci": not (nothing or worked) and _says(_WAITING_ON_CI, conclusion),
        "blocked": ends_blocked(conclusion, content.statements),
        "failed": failed or (unfinished and not (outcome or worked or nothing)),
        "dead": not worked and _says(_DEAD, conclusion),
        "looked": _says(_LOOKED, _own_words([title, *story[:40]]))
        or any(statement.part == "narration" for statement in content.statements),
        "outage": not worked and len(story) <= _STUB_ENTRY and _is_outage([status, *story]),
        "rechecked": _says(_RECHECK, _own_words([*headline, *goal])),
        "notice": _ONLY_A_NOTICE.search(title.lower().rstrip("0123456789-—–:() "))
        and not any(deed.name == BUILT for deed in deeds),
    }
    return tuple(stance for stance, holds in found.items() if holds)


def _was_given_up(title: str, outcome: list[str], said: list[Statement]) -> bool:
    """Whether the conclusion, or a late line with no work after it, says the work was abandoned."""
    if "review" in " ".join([title, *outcome[:1]]).lower():
        return False  # What a reviewer rejects is someone else's work.
    if _says(_GIVEN_UP, _own_words([title, *outcome[:2]])):
        return True
    ending = said[-_SHORT_ENTRY:]
    lost = [n for n, line in enumerate(ending) if _GIVEN_UP.search(line.text[:400].lower())]
    return bool(lost) and not any(
        _RECOVERED.search(line.text[:400].lower()) or any(map(_is_work, deeds_in(line)))
        for line in ending[lost[-1] + 1 :]
    )


def _is_outage(lines: list[str]) -> bool:
    """Whether the lines only report a provider's error, rather than an investigation of one."""
    lines = [line[:400].lower() for line in lines]
    if _says(_NEVER_BEGAN, lines):
        return _says(_PROVIDER_ERROR, lines) or _says(_BACKEND_FAULT, lines)
    did_more = _says(_LOOKED, lines) or _says(_NOTHING_TO_DO, lines)
    return _says(_PROVIDER_ERROR, lines) and not did_more


def _is_work(deed: Deed) -> bool:
    is_bare_commit = deed.kind == "commit" and not deed.subject
    is_own_report = deed.kind == "file" and is_session_note(deed.name)
    return deed.kind not in ("upkeep", *SUPPORTING) and not (is_bare_commit or is_own_report)


def _own_words(lines: list[str]) -> list[str]:
    lowered = [line[:400].lower() for line in dict.fromkeys(lines) if line]
    return [_QUOTED.sub("", line) if '"' in line else line for line in lowered]


def _says(pattern: re.Pattern[str], lines: list[str]) -> bool:
    return any(map(pattern.search, lines))
