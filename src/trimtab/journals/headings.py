"""What a heading or a field's label says about the text under it."""

import re
from functools import lru_cache
from typing import Literal

from trimtab.journals.entry import Role

Part = Role | Literal["details", "background", "plan", "blockers", "status", "ignored"]
"""`details` holds metadata. `background` is the topic, but not this session's work."""

_NUMBERING = re.compile(
    r"^(?:(?:step|phase|part|stage|task) ?[\d.]+[a-z]?\b|\d+(?:\.\d+)*[a-z]?\b)\W*"
)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_FILLER = re.compile(
    r"^(?:(?:the|my|our|today's|this session's|session|cycle|run|key|main|major|final|overall"
    r"|brief|executive|quick|daily|concrete|primary) )+"
    r"| (?:(?:in|for|during|from) )?(?:this (?:session|cycle|run|iteration)|today|so far)$"
)
_DID = (
    "completed|done|performed|taken|made|accomplished|achieved|applied|implemented|executed"
    "|worked on|fixed|resolved|addressed|finished"
)
_MADE = (
    "created|changed|modified|touched|updated|added|written|edited|produced|delivered|shipped"
    "|opened|merged|closed|filed|submitted|published|posted|pushed|generated|made|affected"
)
# The first that matches the whole heading wins.
_NAMES: tuple[tuple[Part, str], ...] = (
    ("ignored", r"""
        (?:.*\ )?next(?:\ (?:steps?|actions?|sessions?|cycles?|runs?|time|up|tasks?|priorit\w+
            |focus|iterations?|moves?|work|agent|day|week|issue|wake)\b.*)?
        |(?:up\ next|what'?s\ (?:next|left)|what\ (?:remains|is\ (?:next|left)|to\ do)|future
            |tomorrow|upcoming|remaining|follow.?ups?(?!\ on)|to.?dos?|out.of.scope|not\ (?:yet\ )?done
            |still\ (?:to\ do|open|needed)|open\ (?:questions?|items?|threads?)|looking\ ahead
            |going\ forward|hand.?(?:off|over)|carry.?(?:over|forward)|deferred|outstanding
            |commitments?|planned|unfinished|left\ to\ do|action\ items?)\b.*
        |.*\ (?:for\ (?:tomorrow|later|the\ future)|remaining)|pending(?:\ \w+)?|later|backlog
        |(?:related|references?|see\ also|(?:cross.)?links?|sources?|resources|tags|appendix)
            (?:\ \w+)?
        |(?:quoted?|draft(?:ed)?|proposed|suggested)(?:\ (?:reply|response|text|message|comment
            |e-?mail|post|issue|draft|below))*|quoted\ .*|(?:reply|comment|e-?mail|message)\ draft
        |.*\b(?:protocol\ compliance|checklist|anti.?starvation|loose\ ends|friction\ analysis
            |task\ selection|work\ selection|cascade|pre.?flight|boilerplate)\b.*
        |(?:start.?up|start|end|boot(?:strap)?|orientation|wake.?up|initiali[sz]ation|wrap.?up
            |close.?out|sign.?off|friction|diversity|protocol|compliance)(?:\ (?:protocol|checks?
            |routine|sequence|steps|results))?
        |(?:context|memor(?:y|ies))(?:\ \w+)?\ (?:retriev\w+|loaded|read|recovery)
        |(?:previous|prior|last|earlier|recent)\ (?:sessions?|cycles?|runs?|work|commits?|activity
            |commitments?|context)\b.*|.*\ since\ last\b.*|already\ .*|lessons\ applied
        |(?:\w+\ )?(?:metrics?|stats|statistics)(?:\ (?:deltas?|snapshot|update))?|quality(?:\ deltas?)?
        |time(?:\ (?:spent|breakdown|management|tracking|and\ \w+))|(?:token\ )?(?:usage|budget|cost)
        |(?:success|completion|acceptance)\ criteria|(?:commit\ )?receipts|\w+\ inventory
        |(?:files?|memories|docs|documents)\ (?:read|examined|reviewed|consulted)
        |git\ (?:state|status)|lint\ output|step\ [0124]
    """),
    ("status", r"""
        (?:(?:current|initial|starting|ending|system|project|repo(?:sitory)?|workspace|task|queue
            |pr|ci|service|fleet|agent|pipeline|build|environment|infrastructure|situation|state
            |status|health|pre-\w+|post-\w+)\ ){0,2}(?:status|state|assessment|snapshot|dashboard)
            (?:\ (?:check|report|summary|overview|update|at\ \w+|and\ .*|[-—–/]\ .*))?
        |(?:system|service|workspace|repo)\ health|health|open\ (?:issues|prs|pull\ requests)\b.*
        |pr\ queue|environment|assess
    """),
    ("blockers", r"(?:current\ )?block(?:ers?|ed|ing)(?:\ (?:on|by|issues|items))?|waiting\ (?:on|for)"),
    ("details", r"info(?:rmation)?|meta(?:data)?|details|header|properties"),
    ("goal", r"""
        (?:objectives?|goals?|focus|purpose|mission|intent(?:ion)?|aim|scope|assignment|topic|theme
            |request|user\ request|task(?:\ description)?|type|mode|kind|selected(?:\ \w+)?|subject
            |chosen\ \w+|work\ type|task\ type|activity\ type|issue|ticket|prompt)
    """),
    ("deliverables", rf"""
        deliver(?:ables?|y|ed)|art[ie]facts?(?:\ (?:{_MADE}))?|outputs?|shipped|what\ (?:was\ |i\ |we\ )?shipped
        |(?:git\ )?commits?(?:\ (?:{_MADE}|details|log|hash|sha|message))?|files?|prs?|pull\ requests?
        |(?:files?|prs?|pull\ requests?|issues?|posts?|documents?|docs|content|tests?)
            \ (?:{_MADE})(?:(?:/|\ and\ |\ or\ |\ /\ )\w+)?
        |(?:{_MADE}|new)\ (?:files?|prs?|pull\ requests?)|file\ changes
    """),
    ("outcome", r"""
        (?:work\ |execution\ |task\ )?(?:summary|outcomes?|results?|overview)|tl;?dr|conclusions?|recap
        |verdict|resolution|highlights?|headline|bottom\ line|in\ short|abstract|synopsis|description
        |summary\ of\ .*|(?:outcome|result)s?\ and\ \w+
    """),
    ("execution", rf"""
        (?:(?:work|tasks?|actions?|steps?|changes?|fix(?:es)?|solutions?|items?|things|issues?|bugs?)\ )?
            (?:{_DID})(?:\ (?:work|tasks?|items?|actions?|steps))?
        |what\ (?:(?:was|got|has\ been|i|we|i've|we've)\ )*(?:{_DID}|did|happened|changed|landed
            |built|shipped|found)\b.*
        |(?:execution|implementation)(?!\ plan)\b.*|execute|work(?:\ ?log)?|log|actions?|activit(?:y|ies)(?:\ log)?
        |accomplishments?|achievements?|progress(?:\ made)?|(?:code\ )?changes|change\ ?log|timeline
        |solutions?|fix(?:es)?|tasks|steps|updates?|wins|do|act|step\ 3
    """),
    ("plan", r"(?:\w+\ )?plan|(?:proposed|possible)\ \w+"),
    ("background", r"""
        context(?:\ \w+)?|background|motivation|problem(?:\ statement)?|situation|why\b.*|rationale
        |approach|decisions?(?:\ (?:made|and\ \w+))?|impact|benefits?|trigger
        |(?:lessons?|learnings?|insights?|takeaways?|reflections?|challenges?|patterns?)(?:\ \w+)?
        |what\ (?:i|we)\ learn\w+|what\ (?:worked|went\ \w+|did\ ?n.t|fell|could|to\ improve)\b.*
        |verification(?:\ \w+)?|validation|testing|tests?(?:\ results)?|recommendations?|risks?
        |known\ \w+|options|alternatives(?:\ \w+)?|ideas(?:\ and\ \w+)?
    """),
)  # fmt: skip
_PATTERNS = [(part, re.compile(names, re.VERBOSE)) for part, names in _NAMES]
_OWN_WORK = re.compile(r"(?i)\bthis (?:session|cycle|run)\b|^step 3\b")
_FINISHED = re.compile(r"(?i)^(?:work )?(?:completed|done|accomplished|execution|deliverables)$")
_CHANGES = re.compile(
    r"(?i)accomplish|achieve|implement|landed|change[sd]|built|fix(?:es|ed)|solution"
)

_COUNTER = r"(?:session|cycle|run|day|iteration|entry|turn|round|wake|tick|shift|loop|heartbeat)"
NUMBERED_SESSION = re.compile(
    rf"(?i)(?<![\w-]){_COUNTER}[ _-]?(?:#|no\. ?|s(?=\d))?(\d[\w-]{{0,39}}|[a-f]{{1,7}}\d[\da-f]*)\b"
)
_GENERIC_WORDS = re.compile(
    rf"(?i)\b(?:{_COUNTER}s?|journal|(?:work|dev) ?log|logs?|diary|notes?|progress|report|summary"
    r"|daily|autonomous|agent|work|memory|untitled|update|for|of|the|at|on|utc|gmt|[ap]m"
    r"|[ecmp][sd]t|[ce]es?t|morning|afternoon|evening|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|january|february|march|april|may|june|july|august|september|october|november|december"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|(?=[^\W\d]{0,12}\d)\w+)\b"
)


@lru_cache(maxsize=4096)
def part_named(heading: str) -> Part | None:
    name = _ASIDE.sub("", heading[:120].lower().replace("&", "and").replace("_", " "))
    name = " ".join(name.split()).strip(" :.!?-—–")
    unnumbered = _NUMBERING.sub("", name) or name
    # "Step 3: Execution — the parser" is named by what comes before the dash.
    lead = re.split(r": | [-—–] ", unnumbered, maxsplit=1)[0]
    for candidate in dict.fromkeys((unnumbered, lead)):
        candidate = _FILLER.sub("", candidate)
        for part, pattern in _PATTERNS:
            if pattern.fullmatch(candidate):
                return part
    return None


def part_under(parent: Part | None, heading: str) -> Part:
    """A section includes its subsections, unless they say that they are something else."""
    own = part_named(heading)
    if parent in ("ignored", "status", "plan"):
        return parent
    if own is None:
        return "body" if parent in (None, "details") else parent
    return "execution" if parent == "execution" and own in ("goal", "outcome", "details") else own


def part_of_heading(parent: Part | None, heading: str) -> Part:
    """Reports of work are often filed under "Status" or "Session end", and are work all the same."""
    own = part_named(heading)
    if own in ("execution", "deliverables", "outcome") and (
        _OWN_WORK.search(heading) or (parent == "status" and _FINISHED.search(heading))
    ):
        return part_under(None if parent in ("ignored", "status") else parent, heading)
    return part_under(parent, heading)


def says_done(heading: str) -> bool:
    return part_named(heading) == "execution" and _CHANGES.search(heading) is not None


def subject_of(title: str) -> str:
    """What a title says besides dates, counters and words such as "session"."""
    return " ".join(re.findall(r"[^\W\d_]{2,}", _GENERIC_WORDS.sub(" ", title[:300])))
