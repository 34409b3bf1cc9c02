"""Words and patterns that journals use to report work. Most patterns expect lower-case text."""

import re
import string
from collections.abc import Iterator

_PUNCTUATION, _PUNCTUATION_AND_DIGITS = (
    bytes.maketrans(signs.encode(), b" " * len(signs))
    for signs in (string.punctuation, string.punctuation + string.digits)
)


def any_of(lines: str) -> re.Pattern[str]:
    """Compiles a whole-word pattern from one alternative per line. It is ASCII-only for speed."""
    return re.compile(rf"\b(?:{alternatives(lines)})(?!\w)", re.ASCII)


_SENTENCE_END = re.compile(r"[.!?](?<!\b[a-z]\.[a-z]\.)(?<!\bvs\.)\s+(?=[A-Z`*])")


def bare_words(lowered: str, *, numbers: bool = False) -> list[str]:
    """The words, without punctuation or (unless `numbers`) digits. Faster than a regex."""
    table = _PUNCTUATION if numbers else _PUNCTUATION_AND_DIGITS
    return lowered.encode(errors="replace").translate(table).decode().split()


def split_sentences(text: str, unless_before: re.Pattern[str] | None = None) -> Iterator[str]:
    """Each sentence of each line. One that opens with `unless_before` joins the one before it."""
    for line in text.split("\n"):
        start = 0
        for end in _SENTENCE_END.finditer(line):
            if not (unless_before and unless_before.match(line, end.end())):
                yield line[start : end.start() + 1]
                start = end.end()
        yield line[start:]


def alternatives(lines: str) -> str:
    return "|".join(line.strip() for line in lines.strip().splitlines())


_CHANGED = """
    added adapted adjusted applied archived authored automated built bumped changed cleaned
    compiled completed composed configured consolidated converted corrected created deleted
    delivered deprecated designed developed disabled documented drafted edited eliminated enabled
    enhanced established expanded extended extracted finalized finalised finished fixed generated
    hardened implemented improved initialized installed integrated introduced made migrated modified
    moved optimized patched polished ported prepared produced proved provisioned pruned
    rebased rebuilt redesigned reduced refactored refined refreshed regenerated removed renamed
    reorganized repaired replaced resolved restored restructured reworked rewrote rotated saved
    scaffolded set simplified solved split standardized switched tightened translated trimmed tuned
    updated upgraded wired wrote addressed appended recorded logged marked synced incremented
    re-anchored renumbered queued staged scheduled compressed formalized formalised coded debugged
    trained restarted hooked exposed styled overhauled reimplemented revised bought sold
    discharged dropped swapped pinned redid reorganised optimised synthesized synthesised
"""
_SENT = """
    answered approved assigned closed commented committed deployed emailed filed labeled labelled
    landed launched merged opened posted published pushed raised released replied responded
    reviewed sent shipped submitted tagged triaged tweeted dispatched messaged contributed left
"""
_FOUND = (
    "found identified discovered diagnosed concluded traced determined measured compared learned"
)
CHANGE_VERBS, FINDING_VERBS = frozenset(_CHANGED.split()), frozenset(_FOUND.split())
VERBS = CHANGE_VERBS | FINDING_VERBS | frozenset(_SENT.split())

RESULT_VERBS = (CHANGE_VERBS | {"shipped", "landed", "triaged", "labeled", "labelled"}) - {
    "recorded", "logged", "marked", "completed", "finished", "made", "set",
}  # fmt: skip
"""Verbs that report work even where no file is named."""
FINISHED = re.compile(r"set up|closed .*\b(?:sorry|sorries|goals?|gaps?|proofs?|positions?)\b")
AMBIGUOUS_PASSIVES = (
    "merged",
    "landed",
    "closed",
    "approved",
    "addressed",
    "documented",
    "completed",
)

_NO_DEED = """
    accessed acknowledged analy[sz]ed asked assessed attempted audited browsed calculated called
    checked claimed collected completed computed confirmed considered continued counted ended
    evaluated examined executed exited explored failed fetched gathered inspected investigated
    listed loaded logged looked marked monitored noted noticed observed opened performed picked
    pinged polled probed pulled queried received recorded researched resumed retried reviewed
    scanned searched selected skipped started stayed stopped surveyed tested tried used validated
    verified visited waited wanted watched
    advanced blocked detailed estimated expected needed planned proposed recommended related
    remained requested required suggested un[a-z]+ed
"""
"""Verbs that report no work: those of looking, starting and stopping, then likely adjectives."""
OTHER_DEED = re.compile(
    r"(?!no|it |this |that |they )\w+ (?:implemented|built|fixed|added|made|wrote|delivered) "
    r"|(?:(?:i|we|i've|we've|then|also|finally|today) )*"
    rf"(?!(?:re-?)?(?:{'|'.join(_NO_DEED.split())}) )"
    r"(?:[a-z-]{2,}[a-df-z]ed|broke|brought|cut|gave|shrank|taught|threw|drew|hid"
    r"|adds|fixes|implements|introduces|moves|removes|replaces)"
    r" (?!(?:by|on|in|to|with|for|at|as|from|no|nothing)\b)\S+ "
)
"""Matches work reported with an unlisted verb: any past tense that is not in `_NO_DEED`."""

CLAUSE_BREAK = re.compile(r"[;:,] | [-—–|→+] | (?:and|then|but|so|&) |\(")
LEAD_IN = re.compile(
    r"(?:(?:i|we|i've|we've|have|and|then|also|just|now|finally|first|successfully|today|so"
    r"|only|both|this (?:session|cycle|run|one)|task \d+|\w+ly|\[?\d\d?:\d\d\S*|utc) )*"
)
PASSIVE = re.compile(
    r"(?:[^\s]+ ){1,5}?(\w+ed|written|built|sent)"
    r"(?: (?:successfully|at|to|in|with|for|as)\b.*|\W*)$"
)
DENIED = any_of(
    r"no|not|never|nothing|none|zero|0|\w+n't|without|cannot|unable|skipped|already|previously"
    r"|yesterday|last|earlier|will|would|should|to be|needs?|until|awaiting|waiting|pending|if|when"
    r"|was|were|been|is|are"
)
NOTHING = re.compile(r"(?:no|not|nothing|none|zero|0)\b")
ELSEWHERE = any_of(
    r"(?:merged|closed|opened|created|fixed|pushed) by (?!me\b|pr\b|#)@?\w+|already|yesterday"
    r"|(?:in|from|during) (?:the |a |an )?(?:last|previous|prior|earlier) (?:session|cycle|run)"
    r"|(?:in|from|by) (?:session|cycle) #?\d+|sessions? #?\d+(?:-\d+)?(?=[:)])"
)
UNDONE = any_of(r"reverted|rolled (?:it )?back|discarded|abandoned")
PATH = re.compile(
    r"(?<![\w/.:@~-])(?:[\w.~/-]{0,160}\w\.(?:py|pyi|ipynb|[cm]?[jt]sx?|rs|go|java|kt|swift|rb|php"
    r"|cs|cpp|cc|[ch]|hpp|lean|hs|ml|exs?|scala|lua|dart|zig|sol|sql|sh|psm?1|vue|svelte|html|s?css"
    r"|mdx?|rst|txt|tex|jsonl?|ya?ml|toml|ini|cfg|conf|xml|csv|lock|tf|nix|service|timer)"
    r"|Dockerfile|Makefile)(?![\w/(-]|\.\w)"
)
SAVED_AS = re.compile(r"(?:[Rr]eport|[Oo]utput)(?::| (?:written|saved) to) (\S+)")
ABOUT = any_of("about|covering|describing|documented|explaining|(?:analysis|review|overview) of")
LIST_JOINT = re.compile(r"(?: \([^()]{0,40}\))?[,;]? (?:(?:and|to|into|&|\+|→|->|/) )?")
NOT_FILES = frozenset({"node.js", "next.js", "vue.js", "three.js", "d3.js", "chart.js"})
HASH = re.compile(
    r"(?<![\w#/.-])(?=[a-f]{0,39}\d)(?:(?=\d{0,39}[a-f])[0-9a-f]{7,40}|\d{7})(?![\w/-])"
)
CONVENTIONAL = re.compile(
    r"(?<!\bto )(?<!\bthe )"
    r"\b(?:feat|fix|docs|chore|refactor|test|ci|build|perf|style)(?:\([^()]{1,40}\))?!?: .{3,}"
)
PULL_REQUEST = any_of(r"prs?|pull requests?|mrs?|merge requests?")
NUMBER = re.compile(r"(?:#|\b(?:pr|issue|request) )(\d{1,7})\b")
COUNT = re.compile(r"(?:\w+ (?:to |on )?)??(\d{1,2}|two|three|four|five|six) (?!line|min|hour)")
NUMBER_WORDS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
ISSUE = any_of(r"issues?|tickets?|duplicates?|bugs? reports?")
REMARK = any_of(r"comments?|repl(?:y|ies)|responses?|reviews?|feedback|threads?|e-?mails?|dms?")
ANSWER = re.compile(r"(?:\w+ ){0,3}(?:comments?|repl(?:y|ies))\b")
ANSWERS_SENT = re.compile(
    r"(?!no |0 )(?:\w+ ){0,3}(?:comments|replies)(?:: [1-9]\d?| were| have been)"
    r" (?:posted|published|created|sent)\b(?! by)"
)
ANSWERING_VERBS = (
    "posted", "commented", "replied", "responded", "answered", "emailed", "messaged", "approved",
)  # fmt: skip
PUBLICATION = any_of(
    r"posts?|blog|articles?|tweets?|threads?|newsletters?|release|v?\d+\.\d+[\d.]*|videos?"
    r"|episodes?|essays?|to (?:prod\w*|staging|npm|pypi|crates)"
)
CI = any_of(r"ci|(?:failing|broken|red) (?:build|checks?|pipeline|workflow)|build failure")
FINDINGS = re.compile(
    r"(?i)finding|discover|root cause|diagnos|analysis|conclusion|what .*found"
    r"|(?:issues|bugs|problems|gaps) (?:found|identified)"
)
ONLY_LOOKED = re.compile(r"(?:re-?)?(?:\w+ed|ran|read)\b")
PASSING = frozenset(
    {"pass", "passes", "passed", "passing", "green", "succeeds", "successfully", "clean"}
)
VERIFIED = re.compile(r"\b(?:tests?|build|suite|checks)\b.{0,30}\b(?:pass|green|succe|clean)")
_NOTES = (
    "state|status|memory|memories|progress|tracking|tracker|tasks?|todo|queue|metrics|heartbeat"
)
UPKEEP = any_of(rf"""
    journal|work ?log|diary|hand-?off|bookkeeping|this (?:log|entry|file)
    (?:session|daily|progress|activity|run|cycle) (?:logs?|notes?|summary|entry|report|history)
    (?:{_NOTES})[ -](?:files?|updates?|docs?|sync|status|metadata|list|notes?|reports?|tracker)
    (?:{_NOTES}|current|next|now|blockers|scratchpad|queue[\w-]*)\.(?:md|txt|jsonl?|ya?ml)
    ^(?:\w+ )?(?:the |my |agent )?(?:{_NOTES})(?=$|[.,]| \(| (?:with|to|for|and|after|as|in)\b)
    ^(?:{_NOTES}) (?:updated|refreshed|saved|synced)
    (?:work|task|manual) queue
    counters|timestamps|(?:session|cycle|loop|run|queue) count(?:s|er)?|empty commit
    line (?:numbers?|anchors?|references?|citations?)|re-?anchor\w*|(?:review|cycle) art[ie]facts?
    (?:my|own) (?:plans?|notes|priorities)
    (?:opening|status|reminder|check-in|keep-?alive|bump|ping|another) comment
    (?:another|a) (?:ping|nudge|reminder)
""")
"""Matches a mention of the agent's own notes or state, as in "updated the journal"."""
SIZE_OF_WORK = any_of(r"""
    \d+ (?:new lines|lines (?:added|changed)|insertions)|(?<=\+)\d+(?: lines| ?/ ?[-−]\d+)
    (?:[1-9]\d*|two|three|four|five|six|seven|eight|nine|ten|twelve) new (?:\w+ )?tests
    ran (?:\S+ ){0,3}(?:experiments?|ablations?|simulations?|backtests?|benchmarks?)
    (?<!not )(?<!nothing )(?<!none )(?<!code )(?:shipped|ships|lands)
""")
NOTE_SUFFIXES = (".md", ".json", ".jsonl", ".txt", ".yaml", ".yml", ".xml")
BUILDING_VERBS = ("implemented", "built", "refactored", "designed", "proved")
MAKING_VERBS = (*BUILDING_VERBS, "wrote", "rewrote", "drafted", "fixed", "repaired", "patched")
TALLY = re.compile(r"([a-z ]{3,30}) (\w+): ([1-9]\d?)\b(?![.,/]\d)")
"""Work reported as a count, such as "Replies sent: 3"."""
NEW_STATE = any_of(
    r"(?<!is )(?<!for )(?<!right )(?<!^)now (?!is|was|needs|waits|stands|sits|\w+ss)[a-z]+s"
    r"|now (?:cover|support|work|pass|handle)"
    r"|(?:was|were|has been|have been) (?:added|built|created|fixed|implemented|moved|refactored"
    r"|removed|replaced|rewritten|written)"
)
