"""What one statement says the session did. Plans, denials and others' work are not claims."""

import re
from collections.abc import Iterator

from trimtab.journals.entry import Claim, ClaimKind
from trimtab.journals.statements import Statement


def _pattern(source: str) -> re.Pattern[str]:
    """Words to find anywhere in a lower-case clause."""
    return re.compile(rf"\b(?:{source})(?!\w)")


_CHANGED = """
    added adapted adjusted applied archived authored automated built bumped changed cleaned
    compiled completed composed configured consolidated converted corrected created deleted
    delivered deprecated designed developed disabled documented drafted edited eliminated enabled
    enhanced established expanded extended extracted finalized finalised finished fixed generated
    hardened implemented improved initialized installed integrated introduced made migrated modified
    moved optimized optimised patched polished ported prepared produced proved provisioned pruned
    rebased rebuilt redesigned reduced refactored refined refreshed regenerated removed renamed
    reorganized repaired replaced resolved restored restructured reworked rewrote rotated saved
    scaffolded set simplified solved split standardized switched tightened translated trimmed tuned
    updated upgraded wired wrote addressed appended recorded logged marked synced incremented
    re-anchored renumbered queued staged scheduled compressed
"""
_SENT = """
    answered approved assigned closed commented committed deployed emailed filed labeled labelled
    landed launched merged opened posted published pushed raised released replied responded
    reviewed sent shipped submitted tagged triaged tweeted dispatched
"""
_FOUND = "found identified discovered diagnosed concluded traced determined measured compared"
_CHANGE_VERBS, _FINDING_VERBS = frozenset(_CHANGED.split()), frozenset(_FOUND.split())
_VERBS = _CHANGE_VERBS | _FINDING_VERBS | frozenset(_SENT.split())

_AMBIGUOUS_PASSIVES = ("merged", "closed", "approved", "addressed", "documented", "completed")

_CLAUSE_BREAK = re.compile(r"[;:,] | [-—–|→+] | (?:and|then|but|so|&) |\(")
_LEAD_IN = re.compile(
    r"(?:(?:i|we|i've|we've|have|and|then|also|just|now|finally|first|successfully|today|so"
    r"|this (?:session|cycle|run)|task \d+|\w+ly) )*"
)
_PASSIVE = re.compile(
    r"(?:[^\s]+ ){1,5}?(\w+ed|written|built|sent)(?: (?:successfully|at|to|in|with|for|as)\b.*|\W*)$"
)
_QUOTATION = re.compile(r'"[^"]{12,600}"')
_DENIED = _pattern(
    r"no|not|never|nothing|none|zero|0|\w+n't|without|cannot|unable|skipped|already|previously"
    r"|yesterday|last|earlier|will|would|should|to be|needs?|until|awaiting|waiting|pending|if|when"
    r"|was|were|been|is|are"
)
_NOTHING = re.compile(r"(?:no|not|nothing|none|zero|0)\b")
_ELSEWHERE = _pattern(
    r"(?:merged|closed|opened|created|fixed|pushed) by (?!me\b|pr\b|#)@?\w+|already|yesterday"
    r"|(?:in|from|during) (?:the |a |an )?(?:last|previous|prior|earlier) (?:session|cycle|run)"
    r"|(?:in|from|by) (?:session|cycle) \d+|session \d+[:)]"
)
_UNDONE = _pattern(r"reverted|rolled (?:it )?back|discarded|abandoned")
_PATH = re.compile(
    r"(?<![\w/.:@~-])(?:[\w.~/-]{0,160}\w\.(?:py|pyi|ipynb|[cm]?[jt]sx?|rs|go|java|kt|swift|rb|php"
    r"|cs|cpp|cc|[ch]|hpp|lean|hs|ml|exs?|scala|lua|dart|zig|sol|sql|sh|psm?1|vue|svelte|html|s?css"
    r"|mdx?|rst|txt|tex|jsonl?|ya?ml|toml|ini|cfg|conf|xml|csv|lock|tf|nix|service|timer)"
    r"|Dockerfile|Makefile)(?![\w/(-]|\.\w)"
)
_NOT_FILES = frozenset({"node.js", "next.js", "vue.js", "three.js", "d3.js", "chart.js"})
_HASH = re.compile(
    r"(?<![\w#/.-])(?=[a-f]{0,39}\d)(?:(?=\d{0,39}[a-f])[0-9a-f]{7,40}|\d{7})(?![\w/-])"
)
_CONVENTIONAL = re.compile(
    r"\b(?:feat|fix|docs|chore|refactor|test|ci|build|perf|style)(?:\([^()]{1,40}\))?!?: .{3,}"
)
_PULL_REQUEST = _pattern(r"prs?|pull requests?|mrs?|merge requests?")
_NUMBER = re.compile(r"(?:#|\b(?:pr|issue|request) )(\d{1,7})\b")
_COUNT = re.compile(r"(?:\w+ ){0,1}?(\d{1,2}|two|three|four|five|six) (?!line|min|hour)")
_NUMBER_WORDS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_ISSUE = _pattern(r"issues?|tickets?|duplicates?|bugs? reports?")
_REMARK = _pattern(r"comments?|repl(?:y|ies)|responses?|reviews?|feedback|threads?|e-?mails?|dms?")
_PUBLICATION = _pattern(
    r"posts?|blog|articles?|tweets?|threads?|newsletters?|release|v?\d+\.\d+[\d.]*|videos?"
    r"|episodes?|essays?|to (?:prod\w*|staging|npm|pypi|crates)"
)
_CI = _pattern(r"ci|(?:failing|broken|red) (?:build|checks?|pipeline|workflow)|build failure")
_FINDINGS = re.compile(r"(?i)finding|discover|root cause|diagnos|analysis|conclusion|what .*found")
_ONLY_LOOKED = re.compile(r"(?:re-?)?(?:\w+ed|ran|read)\b")
_VERIFIED = re.compile(r"\b(?:tests?|build|suite|checks)\b.{0,30}\b(?:pass|green|succe|clean)")
UPKEEP = _pattern(
    r"journal(?: entry)?|work ?log|diary|(?:session|daily|progress|activity) (?:logs?|notes?|summary"
    r"|entry|report|findings|count(?:er)?|history|record)|this (?:log|entry|file)|hand-?off|bookkeeping"
    r"|(?:state|status|memory|progress|tracking|task|todo|queue)[ -](?:files?|updates?|docs?|sync"
    r"|status|metadata|list|notes?)|(?:work|task|manual) queue|counters?|timestamps?"
    r"|^(?:\w+ )?(?:the |my |its )?(?:agent |current )?(?:state|status|memory|memories|queue|tasks?"
    r"|progress|metrics|tracker|tracking)(?= *$| (?:with|to|for|and|after|as|in)\b|[.,])"
    r"|(?:state|status|progress|memory|tasks|todo|current|queue[\w-]*)\.(?:md|jsonl?|ya?ml)"
    r"|(?:queue|follower|pr) counts?|(?:freshness|stale) markers?|line (?:numbers?|anchors?"
    r"|references?|citations?)|re-?anchor\w*|(?:review|cycle) art[ie]facts?|opening comment"
)
_MAX_COUNT = 6


def claims_in(statement: Statement) -> Iterator[Claim]:
    text = statement.text[:600]
    label = statement.label.lower()
    is_listed = statement.part == "deliverables"
    if '"' in text and not is_listed and "ommit" not in text + label:
        text = _QUOTATION.sub("", text)
    lowered = text.lower()
    if len(lowered) != len(text):
        text = lowered
    if statement.part == "background":
        yield from [Claim("verified")] if _VERIFIED.search(lowered) else []
        return
    actions = list(_actions(lowered))
    is_found, is_done = _FINDINGS.search(label), statement.is_done
    if not (actions or is_listed or is_found or is_done or "commit" in lowered):
        return
    if _ELSEWHERE.search(f"{label} {lowered}") or (_UNDONE.search(lowered) and not is_listed):
        return
    if commit := _commit(text, lowered, label, is_listed, [verb for verb, _, _ in actions]):
        yield commit
        if is_listed and not _PULL_REQUEST.search(lowered):
            return
    if is_listed and not actions and not _NOTHING.match(lowered):
        yield from _listed(text, lowered, label)
    elif not actions and (is_found or is_done) and not _DENIED.search(lowered[:40]):
        yield from [Claim("finding")] if is_found else _item(text, lowered)
    elif is_done and actions and actions[0][1] and _PATH.match(text):
        yield from _item(text, lowered)
    for verb, start, end in actions:
        for claim in _claims_of(verb, text[start:end], lowered[start:end], lowered):
            # Under "Findings", a change is something seen rather than something made.
            yield Claim("finding") if is_found and claim.kind == "result" else claim


def _actions(text: str) -> Iterator[tuple[str, int, int]]:
    """Each verb of finished work that heads a clause, with the span that it governs."""
    if _VERBS.isdisjoint(text.replace(",", " ").replace(".", " ").replace(":", " ").split()):
        return
    starts = [0, *(found.end() for found in _CLAUSE_BREAK.finditer(text))]
    verbs: list[tuple[str, int]] = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        lead_in = _LEAD_IN.match(text, start)
        assert lead_in
        verb, _, rest = text[lead_in.end() :].partition(" ")
        verb = verb.rstrip(":,.")
        if verb in _VERBS:
            is_denied = (
                _NOTHING.match(rest)
                or (start and rest.startswith("by "))
                or (start and _NOTHING.match(text) and not rest)
            )
            verbs.append(("" if is_denied else verb, start))
        elif start == 0 and (passive := _PASSIVE.match(text[:end].rstrip(" ,;:(—–-"))):
            # "PR #7 opened" reports work; "PR #7 merged" may report anyone's.
            is_own = passive[1] in _VERBS and passive[1] not in _AMBIGUOUS_PASSIVES
            if is_own and not _DENIED.search(text[: passive.end(1)]):
                verbs.append((passive[1], start))
    for index, (verb, start) in enumerate(verbs):
        if verb:
            yield verb, start, verbs[index + 1][1] if index + 1 < len(verbs) else len(text)


def _commit(text: str, lowered: str, label: str, is_listed: bool, verbs: list[str]) -> Claim | None:
    sha = _HASH.search(lowered)
    conventional = _CONVENTIONAL.search(text)
    committed = "committed" in verbs or ("pushed" in verbs and bool(sha or "commit" in lowered))
    is_named = sha and (
        is_listed
        or lowered.startswith("commit")
        or (
            not _CHANGE_VERBS.isdisjoint(verbs)
            and lowered[: sha.start()].endswith(("(", "commit ", " in "))
        )
    )
    if not (committed or is_named or (is_listed and conventional and "pr" not in label.split())):
        return None
    subject = conventional[0] if conventional else _HASH.sub("", text)
    subject = re.sub(r"(?i)^\W*(?:commit(?:ted|s)?|pushed)?\W*", "", subject).strip(' "()|')[:100]
    if (
        UPKEEP.search(subject.lower()[:60])
        and not conventional
        and not _is_engineering("", subject)
    ):
        return Claim("upkeep", _upkeep_name(subject.lower()))
    return Claim("commit", sha[0][:7] if sha else "", subject)


def _listed(text: str, lowered: str, label: str) -> Iterator[Claim]:
    """An item under "Deliverables" needs no verb; its heading may supply one."""
    verb = next((word for word in label.split() if word in _VERBS), "")
    if _PULL_REQUEST.search(f"{label} {lowered[:40]}") and (number := _NUMBER.search(lowered)):
        # A bare `PR: #7` field names the PR that the session was about, not one that it opened.
        if "merged" in (verb, *re.findall(r"\w+", lowered)):
            yield Claim("pr_merged", number[1])
        elif label not in ("pr", "pull request"):
            yield Claim("pr_opened", number[1])
    elif verb in ("closed", "filed", "published", "posted") or (verb and _ISSUE.search(label)):
        yield from _claims_of(verb, text, f"{label} {lowered}", lowered)
    elif paths := _paths(text):
        yield from (Claim("file", path) for path in paths)
    elif UPKEEP.search(lowered):
        yield Claim("upkeep", _upkeep_name(lowered))
    elif " " in text and not _DENIED.search(lowered[:30]) and "commit" not in label:
        yield Claim("result")


def _item(text: str, lowered: str) -> Iterator[Claim]:
    """An item under "Changes" or "Accomplished" that does not open with a verb."""
    if _ONLY_LOOKED.match(lowered) or UPKEEP.search(lowered):
        return
    if (_PATH.match(text) or lowered.startswith(("new ", "a new "))) and (paths := _paths(text)):
        yield Claim("file", paths[0])
    elif lowered.count(" ") >= 2:
        yield Claim("item")


def _claims_of(verb: str, text: str, lowered: str, whole: str) -> Iterator[Claim]:
    near = " ".join(lowered.split()[:7])
    if verb in _FINDING_VERBS:
        yield Claim("finding")
    elif UPKEEP.search(near) and not _is_engineering(verb, text):
        # Naming the number keeps a list of merged PRs from counting it again.
        number = _NUMBER.search(lowered) if verb == "merged" else None
        yield Claim("upkeep", number[1] if number else _upkeep_name(near))
    elif kind := _kind_of(verb, near, whole):
        numbers = _NUMBER.findall(lowered if "#" in near else near) or _NUMBER.findall(whole)[:1]
        if not re.search(r"\b(?:prs|requests|issues|tickets)\b|#\d+(?:,| and) (?:pr )?#", near):
            numbers = numbers[:1]
        for name in numbers[:_MAX_COUNT] or _unnamed(near):
            yield Claim(kind, name)
    elif verb in _CHANGE_VERBS and (paths := _paths(text)):
        yield from (Claim("file", path) for path in paths)
    elif " " in near and verb in _CHANGE_VERBS | {
        "shipped",
        "landed",
        "triaged",
        "labeled",
        "labelled",
    }:
        if verb not in ("recorded", "logged", "marked", "completed", "finished", "made", "set"):
            yield from (Claim("result") for _ in _unnamed(near)[:3])
        elif near.startswith("set up"):
            yield Claim("result")


def _kind_of(verb: str, near: str, whole: str) -> ClaimKind | None:
    about_pr = _PULL_REQUEST.search(" ".join(near.split()[:4]))
    if verb in ("merged", "landed") and (about_pr or "#" in near or _PULL_REQUEST.search(whole)):
        return "pr_merged"
    if verb in ("opened", "created", "submitted", "raised", "filed", "sent", "shipped"):
        if about_pr and not _REMARK.search(near):
            return "pr_opened"
        if verb == "filed" or _ISSUE.search(near[:30]) or _REMARK.search(near[:30]):
            return "interaction"
    if verb in ("opened", "created") and near.startswith(f"{verb} #"):
        return "interaction"
    if verb == "closed" and (about_pr or "#" in near or _ISSUE.search(near)):
        return "issue_closed"
    if verb in ("published", "released", "deployed", "tweeted"):
        return "published"
    if verb in ("posted", "tagged", "launched", "shipped") and _PUBLICATION.search(near):
        return "interaction" if _REMARK.search(near) and "thread" not in near else "published"
    if verb in ("fixed", "repaired") and _CI.search(near):
        return "ci_fix"
    if verb in ("posted", "commented", "replied", "responded", "answered", "emailed", "approved"):
        return "interaction"
    if verb in ("added", "addressed", "resolved") and _REMARK.search(near[:40]):
        return "interaction"
    return "interaction" if verb == "reviewed" and about_pr and "#" in near else None


def _is_engineering(verb: str, text: str) -> bool:
    """Work on a program that keeps journals or counters is not journal-keeping."""
    return verb in ("implemented", "built", "refactored", "designed") or any(
        not path.endswith((".md", ".json", ".jsonl", ".txt", ".yaml", ".yml"))
        for path in _paths(text)
        if verb not in ("re-anchored", "renumbered")
    )


def _upkeep_name(text: str) -> str:
    is_journal = re.search(r"journal|log\b|diary|entry|session (?:notes?|summary)|comment", text)
    return "journal" if is_journal else "state"


def _unnamed(near: str) -> list[str]:
    """One name for each of "3 PRs", the same names wherever the journal repeats the count."""
    found = _COUNT.match(near)
    count = (_NUMBER_WORDS.get(found[1]) or int(found[1])) if found else 1
    return [f"?{index}" for index in range(min(count, _MAX_COUNT))]


def _paths(text: str) -> list[str]:
    if "." not in text and "file" not in text:
        return []
    return [path for path in _PATH.findall(text)[:8] if path.lower() not in _NOT_FILES]
