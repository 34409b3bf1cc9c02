"""How a journal says its session went: idle, blocked, failed or only waiting."""

import re

from trimtab.journals.claims import claims_in
from trimtab.journals.entry import Stance
from trimtab.journals.statements import Content, Statement

_NOTHING_TO_DO = re.compile(
    r"\b(?:nothing (?:\w+ )?(?:to (?:do|act|report|fix|triage|review|reply|answer|change)|actionable"
    r"|new|found|needed|need(?:s|ing)|requir\w+|changed)|found nothing|none (?:found|needed|actionable)"
    r"|no (?:\w+ ){0,2}(?:actions?|work|changes?|intervention|follow-up|repl(?:y|ies)) (?:\w+ )?(?:needed"
    r"|required|necessary|taken|available|identified|found|to do)|no (?:new|actionable|open|unread"
    r"|pending|unblocked) \w+|no (?:\w+ )?(?:issues|problems|failures|anomalies|alerts) (?:found"
    r"|detected)|all (?:\w+ ){0,2}(?:clear|clean|green|healthy|quiet|nominal|blocked)|idle|no-?op"
    r"|steady.state|quiet (?:day|session|cycle|run)|(?:queue|inbox) (?:is |was )?empty|heartbeat.ok|already (?:been )?(?:completed|done|fixed|resolved|addressed))\b"
)
_IDLE = re.compile(
    r"\b(?:(?:idle|no-?op)(?! \w)|nothing (?:\w+ )?(?:to do|actionable)|(?:idle|no-?op|blocked|skipped|empty) (?:session|cycle|run)"
    r"|all (?:\w+ ){0,2}blocked|already (?:been )?(?:completed|done)|no (?:new |actionable )?(?:work|content"
    r"|output|posts?)(?: (?:was |were )?(?:done|created|produced|available|needed|to do|this \w+)|\W*$|[.,;)]))"
)
_WAITING_ON_CI = re.compile(
    r"\b(?:(?:wait\w*|watch\w*|poll\w*) (?:\w+ ){0,3}(?:ci|checks|tests?|build|pipeline)"
    r"|(?:ci|checks?|tests?|build|pipeline) (?:\w+ ){0,2}(?:still (?:running|pending|queued)"
    r"|pending|in progress))\b"
)
_BLOCKED = re.compile(
    r"\b(?:(?<!not )(?<!longer )blocked (?:on|by|until|session|state|cycle)|(?:still|all|am|remains?)"
    r" (?:\w+ ){0,2}blocked|(?:awaiting|wait(?:ing)? (?:on|for)) (?:\w+'?s? ){0,2}(?:review|approval"
    r"|input|response|decision|sign-off|feedback|human|maintainer|owner|operator|credentials|access))\b"
    r"|^blocked\b"
)
_FAILED = re.compile(
    r"^(?:fail(?:ed|ure)|error(?:ed)?|aborted|crashed|timed out|timeout|incomplete|unsuccessful)"
    r"(?:\W*$|[.:,;]| [-—–(]| to\b)|\b(?:(?:session|run|attempts?|cycle) (?:\w+ )?(?:failed|crashed"
    r"|aborted|timed out)|gave up|giving up|ran out of (?:time|turns|context|tokens|budget)"
    r"|(?:could ?n[o']t|unable to|failed to|did ?n[o']t) (?:complete|finish|fix|get|resolve|proceed"
    r"|reproduce|ship|land)|reverted (?:everything|all|the change|my)|no progress)\b"
)
_DEAD = re.compile(
    r"\b(?:no tool calls|never (?:started|ran)|(?:died|crashed|exited) (?:at|on|before) (?:start|launch"
    r"|doing)\w*|empty session|did nothing)\b"
)
_LOOKED = re.compile(
    r"\b(?:(?:re-?)?check|scann|review|look|verifi|inspect|monitor|investigat|search|examin|tri"
    r"|attempt|analy[sz]|audit|test|explor|evaluat|assess|poll|research|debugg|work|survey)ed\b"
    r"|\b(?:ran|read|spent|planned|green|healthy|passing|unchanged)\b"
)
_OWN_RECORDS = re.compile(
    r"\b(?:journals?|work ?logs?|(?:session|progress) (?:logs?|entry|notes)|hand-?offs?|checklists?"
    r"|(?:state|progress|status|memory|queue[\w-]*)\.(?:md|json)|state (?:files?|updates?)|bookkeeping"
    r"|(?:cycle|session)s? #?\d+|(?:previous|last|prior) (?:session|cycle)|(?:work|task|post) queue"
    r"|queue (?:counts?|status|is|at)|counters|receipts?|anchors?|citations?)\b"
)
_UNFINISHED = re.compile(r"\W*(?:in.progress|wip|started|pending|incomplete)\b")
_SHORT_ENTRY = 12


def read_stances(title: str, content: Content) -> tuple[Stance, ...]:
    said = [s for s in content.statements if s.part in ("outcome", "execution", "body")]
    everything = _unquoted([title, *(statement.text for statement in said[:80])])
    # In a long journal, a passing "no new issues" or "attempt failed" is not the verdict.
    outcome = [statement.text for statement in said if statement.part == "outcome"]
    status = content.fields.get("status", "")
    ends = said if len(said) <= _SHORT_ENTRY else [*said[:3], *said[-2:]]
    verdict = _unquoted([title, status, *outcome[:12], *(statement.text for statement in ends)])
    lines = verdict.split("\n")
    stated = [status.lower(), content.fields.get("outcome", "").lower()]
    blockers = [s.text.lower() for s in content.statements if s.part == "blockers"]
    headline = [title, *(outcome[:2] or (statement.text for statement in said[:1]))]
    worked = _opens_with_work([*headline, *outcome[2:4]])
    idle = not worked and any(map(_IDLE.search, _unquoted(headline).split("\n")))
    nothing = idle or _NOTHING_TO_DO.search(verdict) is not None
    # Nearly every session that ships ends with CI pending; this one says so from the start.
    is_short = len(said) <= _SHORT_ENTRY
    waits = _WAITING_ON_CI.search(
        verdict if is_short else _unquoted([status, *headline, *outcome[:6]])
    )
    unfinished = not outcome and bool(
        _UNFINISHED.match(status.lower()) or content.open_tasks > max(2, len(said) / 3)
    )
    found: dict[Stance, object] = {
        "idle": idle,
        "found_nothing": nothing,
        "watched_ci": waits and not nothing and not worked,
        "blocked": any(map(_BLOCKED.search, lines))
        or any(not line.startswith(("no ", "none", "nothing")) for line in blockers),
        "failed": unfinished or any(map(_FAILED.search, stated if worked else lines)),
        "dead": _DEAD.search(verdict),
        "looked": _LOOKED.search(everything),
        "inward": _is_inward(said),
    }
    return tuple(stance for stance, holds in found.items() if holds)


def _is_inward(said: list[Statement]) -> bool:
    opening = [s.text.lower() for s in said[:40] if s.text.count(" ") >= 3][:_SHORT_ENTRY]
    about_itself = sum(_OWN_RECORDS.search(line) is not None for line in opening)
    return about_itself >= max(2, len(opening) / 2)


def _opens_with_work(headline: list[str]) -> bool:
    return any(
        claim.kind not in ("upkeep", "finding")
        for line in headline
        for claim in claims_in(Statement("outcome", line))
    )


def _unquoted(lines: list[str]) -> str:
    return re.sub(r'"[^"\n]{1,400}"', "", "\n".join(line[:400] for line in lines).lower())
