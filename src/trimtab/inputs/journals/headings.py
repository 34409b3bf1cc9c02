"""Classifies the text under a journal's heading or field label, from the heading's words.

The result is a `Part`. For example, "Summary" gives `outcome` and "Next steps" gives `ignored`.
"""

import re
from functools import lru_cache
from typing import Literal, cast

from trimtab.inputs.journals.entry import Role
from trimtab.inputs.journals.wording import alternatives, any_of

Part = Role | Literal["details", "background", "plan", "narration", "blockers", "status", "ignored"]
"""A kind of section. `details` is metadata. `background` is context, not this session's work."""

_NUMBERING = re.compile(
    r"^(?:(?:step|phase|part|stage|task) ?[\d.]+[a-z]?\b|\d+(?:\.\d+)*[a-z]?\b)\W*"
)
SUBTITLE = re.compile(r": | [-—–] ")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_FILLER = re.compile(
    r"^(?:(?:the|my|our|today's|this session's|session|cycle|run|key|main|major|final|overall"
    r"|brief|executive|quick|daily|concrete|primary) )+"
    r"| (?:(?:in|for|during|from) )?(?:this (?:session|cycle|run|iteration)|today|so far)$"
)
_DID = (
    "did|completed|done|performed|taken|made|accomplished|achieved|applied|implemented|executed"
    "|worked on|fixed|resolved|addressed|finished"
)
_MADE = (
    "created|changed|modified|touched|updated|added|written|edited|produced|delivered|shipped"
    "|opened|merged|closed|filed|submitted|published|posted|pushed|generated|made|affected"
)
_OF_THE_MOMENT = (
    "current|initial|starting|ending|system|project|repo|repository|workspace|task|queue|pr|ci|git"
    r"|service|fleet|agent|pipeline|build|environment|infrastructure|situation|state|status|health"
    r"|pre-\w+|post-\w+"
)
_FUTURE = r"""
    what(?:'?s| is) (?:next|left)\b.*|what (?:remains|to do)\b.*|left to do
    (?:future|tomorrow|upcoming|remaining|outstanding|unfinished|commitments?)\b.*
    (?:out.of.scope|not (?:yet )?done|still (?:to do|open|needed)|action items?)\b.*
    (?:open (?:questions?|items?|threads?)|looking ahead|going forward|carry.?(?:over|forward))\b.*
    (?:follow.?ups?|to.?dos?|deferred|planned|pending|hand.?(?:off|over))(?: (?!fix)\w+){0,2}
    later|backlog
"""
_NOT_ITS_OWN = r"""
    related(?: \w+)?|references?|see also|(?:cross.)?links?|sources?|resources|tags|appendix.*
    (?:quoted?|draft(?:ed)?|proposed|suggested) (?:reply|response|text|message|comment|e-?mail).*
    draft|draft (?:post|issue)|quote|quoted .*|(?:reply|comment|e-?mail|message) draft
    (?:previous|prior|last|earlier|recent) (?:sessions?|cycles?|runs?|work|commit\w*|activity)\b.*
    already .*|lessons applied
"""
_ROUTINE = r"""
    (?:start.?up|start|end|boot|orientation|wake.?up)(?: (?:protocol|checks?|routine|sequence))?
    initiali[sz]ation|close.?out|sign.?off|friction|diversity(?: check)?|protocol|compliance
    (?:context|memor(?:y|ies))(?: \w+)? (?:retriev\w+|loaded|read|recovery)
    (?:\w+ )?(?:metrics?|stats|statistics)(?: (?:deltas?|snapshot|update))?|quality(?: deltas?)?
    time(?: (?:spent|breakdown|management|tracking|and \w+))|(?:token )?(?:usage|budget|cost)
    (?:success|completion|acceptance) criteria
    (?:files?|memories|docs|documents) (?:read|examined|reviewed|consulted|analy[sz]ed|explored)
    files? (?:not \w+|unchanged|untouched)|step [0124]
"""
_IGNORED_ANYWHERE = any_of(r"""
    next$|next (?:steps?|actions?|sessions?|cycles?|runs?|time|up|tasks?|priorit\w+|focus)
    next (?:iterations?|moves?|work|agent|day|week|issue|wake)
    for (?:tomorrow|later|the future)$|remaining$|since last
    protocol compliance|checklist|anti.?starvation|loose ends|friction analysis
    task selection|work selection|cascade|pre.?flight|boilerplate
""")
_STATUS = rf"""
    (?:(?:{_OF_THE_MOMENT}) ){{0,2}}(?:status|state|assessment|snapshot|dashboard)(?:\W\W.*)?
    (?:(?:{_OF_THE_MOMENT}) )?(?:status|state|assessment) (?:check|report|summary|update|and .*)
    (?:status|state) (?:overview|(?:\w+ )?(?:at|on) \w+)
    (?:(?:system|service|workspace|repo) )?health
    open (?:issues|prs|pull requests)\b.*|pr queue|environment|assess
"""
_GOAL = """
    objectives?|goals?|focus|purpose|mission|intent(?:ion)?|aim|scope|assignment|topic|theme|subject
    (?:user )?request|task(?: description)?|issue|ticket|prompt|(?:selected|chosen)(?: [a-z]+)?
    (?:work |task |activity )?type|mode|kind
"""
_DELIVERABLES = rf"""
    deliver(?:ables?|y|ed)|art[ie]facts?(?: (?:{_MADE}))?|outputs?|(?:what (?:\w+ )?)?shipped
    produced
    (?:git )?commits?(?: (?:{_MADE}|details|log|hash|sha|message))?
    files?|file changes|prs?|pull requests?|(?:{_MADE}|new) (?:files?|prs?|pull requests?)
    (?:files?|prs?|pull requests?|issues?|posts?|docs|content|tests?) (?:{_MADE})(?:\W+\w+){{0,2}}
"""
_OUTCOME = """
    (?:work |execution |task )?(?:summary|outcomes?|results?|overview)(?: (?:of|and) .*)?
    tl;?dr|conclusions?|recap|verdict|resolution|highlights?|headline|bottom line|in short
    abstract|synopsis|description|wrap.?up
"""
_EXECUTION = rf"""
    (?:(?:work|tasks?|actions?|steps?|changes?|fix(?:es)?|solutions?|items?|things) )?(?:{_DID})
    (?:issues?|bugs?) (?:{_DID})|(?:{_DID}) (?:work|tasks?|items?|actions?|steps)
    what (?:(?:was|got|has been|i|we|they|i've|we've) )*(?:{_DID}|happened|changed|landed|built)\b.*
    what (?:actually|really) happened|what (?:was|i|we) (?:created|tried|wrote)|worked on
    (?:execution|implementation)(?! plan)\b.*|execute|step 3|do|act
    work(?: ?log)?|log|actions?|activit(?:y|ies)(?: log)?|timeline|tasks|steps|updates?
    accomplishments?|achievements?|wins|progress(?: made)?
    (?:code )?changes|change ?log|solutions?|fix(?:es)?
"""
_BACKGROUND = r"""
    context(?: \w+)?|background|motivation|problem(?: statement)?|situation|trigger
    why\b.*|rationale|approach|decisions?(?: (?:made|and \w+))?|options|alternatives(?: \w+)?
    (?:lessons?|learnings?|insights?|takeaways?|reflections?|challenges?|patterns?)(?: \w+)?
    what (?:i|we) learn\w+|what (?:worked|went \w+|did ?n.t|fell|could|to improve)\b.*
    (?:key|relevant|important|source|core) files
    (?:\w+ )?verification(?: \w+)?|validation|testing|tests?(?: results)?
    impact|benefits?|recommendations?|risks?|known \w+|ideas(?: and \w+)?
"""
# A heading gets the first part whose pattern matches all of it.
_NAMES: dict[Part, str] = {
    "ignored": _FUTURE.rstrip() + _NOT_ITS_OWN.rstrip() + _ROUTINE,
    "status": _STATUS,
    "blockers": "(?:current )?block(?:ers?|ed|ing)(?: (?:on|by|issues|items))?|waiting (?:on|for)",
    "details": "info(?:rmation)?|meta(?:data)?|details|header|properties",
    "goal": _GOAL,
    "deliverables": _DELIVERABLES,
    "outcome": _OUTCOME,
    "plan": r"(?:\w+ )?plan|(?:proposed|possible) \w+",
    "execution": _EXECUTION,
    "background": _BACKGROUND,
}
_ANY_NAME = re.compile("|".join(f"(?P<{p}>{alternatives(names)})" for p, names in _NAMES.items()))
# "Fixed the release checklist" reports work, although "checklist" headings are normally ignored.
_REPORTS_WORK = re.compile(r"(?:fix|add|implement|updat|improv|refactor|creat|buil[dt])(?:e|ed)? ")
_OWN_WORK = re.compile(r"(?i)\bthis (?:session|cycle|run)\b|^step 3\b")
_FINISHED = re.compile(r"(?i)^(?:work )?(?:completed|done|accomplished|execution|deliverables)$")
_CHANGES = re.compile(
    r"(?i)accomplish|achieve|implement|landed|change[sd]|built|fix(?:es|ed)|solution|^completed?$"
)

_COUNTER = r"(?:session|cycle|run|day|iteration|entry|turn|round|wake|tick|shift|loop|heartbeat)"
NUMBERED_SESSION = re.compile(
    rf"(?i)(?<![\w-]){_COUNTER}[ _-]?(?:#|no\. ?|s(?=\d))?(\d[\w-]{{0,39}}"
    rf"|[a-f]{{1,7}}\d[\da-f]*)\b"
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_GENERIC_WORDS = re.compile(
    rf"(?i)\b(?:{_COUNTER}s?|journal|(?:work|dev) ?log|logs?|diary|notes?|progress|report|summary"
    r"|daily|autonomous|agent|work|memory|hand-?off|execution|orchestration|untitled"
    r"|update|for|of|the|at|on|utc|gmt|[ap]m"
    r"|[ecmpjki][sd]t|[ce]es?t|morning|afternoon|evening|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|january|february|march|april|may|june|july|august|september|october|november|december"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|(?=[^\W\d]{0,12}\d)\w+)\b"
)


@lru_cache(maxsize=4096)
def part_named(heading: str) -> Part | None:
    name = _ASIDE.sub("", heading[:120].lower().replace("&", "and").replace("_", " "))
    name = " ".join(name.split()).strip(" :.!?-—–")
    unnumbered = _NUMBERING.sub("", name) or name
    # "Step 3: Execution — the parser" is named by what comes before the dash.
    lead = SUBTITLE.split(unnumbered, maxsplit=1)[0]
    return _part_called(unnumbered) or (_part_called(lead) if lead != unnumbered else None)


@lru_cache(maxsize=4096)
def _part_called(name: str) -> Part | None:
    found = _ANY_NAME.fullmatch(name)
    if not found and (shorter := _FILLER.sub("", name)) != name:
        found = _ANY_NAME.fullmatch(shorter)
    part = "ignored" if _IGNORED_ANYWHERE.search(name) else found and found.lastgroup
    return None if part == "ignored" and _REPORTS_WORK.match(name) else cast("Part | None", part)


def part_under(parent: Part | None, heading: str) -> Part:
    """The part of a subsection, which is its parent's unless its own heading names another."""
    own = part_named(heading)
    if parent in ("ignored", "status", "plan"):
        return parent
    if own is None:
        return "body" if parent in (None, "details") else parent
    return "execution" if parent == "execution" and own in ("goal", "outcome", "details") else own


def part_of_heading(parent: Part | None, heading: str) -> Part:
    """Like `part_under`, but the session's own work counts even under "Status" or "Session end"."""
    own = part_named(heading)
    if own in ("execution", "deliverables", "outcome") and (
        _OWN_WORK.search(heading) or (parent == "status" and _FINISHED.search(heading))
    ):
        return part_under(None if parent in ("ignored", "status") else parent, heading)
    return part_under(parent, heading)


def says_done(heading: str) -> bool:
    return part_named(heading) == "execution" and _CHANGES.search(heading) is not None


@lru_cache(maxsize=256)
def subject_of(title: str) -> str:
    """What a title says besides dates, counters and words such as "session"."""
    return " ".join(_WORD.findall(_GENERIC_WORDS.sub(" ", title[:300])))
