"""Finds the values of cookies, which sign a person in as a password does."""

import re
from collections.abc import Iterator

_ATTRIBUTE = r"(?i:name|key|domain|path|url|expires|max-?_?age|same_?site|priority|store_?id)\b"
_NO_VARIABLE = r"(?!\\?\"?(?:[$<{]|%s|\.\.\.))"
_SETTING = r"(?i:path|domain|expires|max-age|samesite|secure|httponly)="
_PAIRS = rf"(?!{_SETTING})[\w.%-]{{1,100}}={_NO_VARIABLE}"
_TO_THE_QUOTE = r"(?P<secret>(?:(?<==)\\?\"\w[^\s\"]{0,2000}\"|[^\n\"'`\\]|\\(?![nr\"']))+)"
_VALUE = rf"{_NO_VARIABLE}(?P<secret>[^\s\"'`;,&\\]{{6,}})"
_GAP = r"(?:[ \t]{1,16}|\\t)"

COOKIES = {
    ("cookie",): r"(?i)cookie[s23]?(?:(?:\\?[\"']\]?|\*\*|`)? ?(?::|=>?)\*{0,2}"
    r"|\\?[\"'], ?(?:\\?\"value\\?\":)?(?= ?\\?[\"'])|(?<=<cookie)|(?<=--cookie)(?= [\"']))"
    rf"[ \t]{{0,4}}\[?(?:\\?[\"'`])?{_PAIRS}{_TO_THE_QUOTE}",
    ("curl", "--cookie"): r"(?:\bcurl\b(?:[^\n|;&]|(?<=\\)\n){0,300}?\s-[a-zA-Z]{0,6}b ?|--cookie )"
    rf"(?P<quote>\$?\\?[\"'])?{_PAIRS}(?P<secret>(?(quote)[^\n\"'\\]|[^\s\"'`])+)",
    ("cookie(", "cookies.set(", "cookies["): r"(?i)cookie(?:s\.set\(|s\[|\()[\"'][\w.-]{1,100}[\"']"
    rf"(?:,|\] ?=) ?[\"'](?=[^\s\"']{{0,40}}\d){_VALUE}",
    # A line of a cookie jar.
    ("e\t/", "e\\t/", "e /"): rf"(?:TRUE|FALSE){_GAP}/[^\s\\]{{0,200}}{_GAP}(?:TRUE|FALSE){_GAP}"
    rf"\d{{1,20}}{_GAP}[^\s\\]{{1,200}}{_GAP}(?P<secret>[^\s\\]+)",
    ("sessid", "sessionid", ".sid", "__secure-", "__host-", "cf_clearance"): r"(?:(?i:phpsessid"
    r"|jsessionid|asp\.net_sessionid|connect\.sid|cf_clearance)|__(?:Secure|Host)-[\w.-]{1,60})"
    rf"(?:=|[\"']?: ?[\"']?(?=[^\s\"']{{0,40}}\d)){_VALUE}",
    # An agent's session has an id too, so these must look like neither a UUID nor `ses_1a2b`.
    ("session=", "sessionid=", "sid="): r"(?<!-)(?:session(?:id)?|\b(?:sid|SID))="
    rf"(?![a-z]{{2,8}}_|[\da-f]{{8}}-)(?=[A-Za-z%]{{0,40}}\d)(?=[\w%+/=.]{{16}}){_VALUE}",
    ("; path=/", "; httponly", "; samesite=", "; secure"): r"(?<![Pp]ath)(?<!omain)(?<![Ss]ite)"
    rf"(?<![Aa]ge)={_NO_VARIABLE}(?P<secret>[^\s\"'`;=]{{8,}}+=*+); "
    r"(?:Path=/|path=/(?![\w.])|HttpOnly|SameSite=|Secure\b)",
}
"""Patterns, each under the lower-case signs that it needs."""

_COLLECTION = (
    r"(?i)cookie(?:s|_?jar)?(?:\\?[\"'])? ?(?:(?:[:=(]|\.update\() ?"
    r"(?:\[[^\[\]]*+|\{[^{}]*+|dict\([^()]*+)|\([^()]*+)"
    r"|\{(?=[^{}]*?http_?only)[^{}]*+"
)
_FIELD = (
    rf"(?<![\w.-])(?!{_ATTRIBUTE})[\w.-]{{1,100}}+(?:\\?[\"'])? ?[:=] ?\\?[\"']{_NO_VARIABLE}"
    r"(?P<secret>(?=[^\s\"']{0,40}\d)[^\s\"'\\]{4,}|[A-Za-z+/=]{20,})"
)


def cookies_in_objects(text: str) -> Iterator[tuple[int, int]]:
    """Where each value begins and ends, in a dictionary of cookies or a browser's export."""
    field = re.compile(_FIELD)
    for collection in re.finditer(_COLLECTION, text):
        yield from (it.span("secret") for it in field.finditer(text, *collection.span()))
