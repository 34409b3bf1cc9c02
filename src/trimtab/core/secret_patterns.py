"""Patterns for secrets that are recognised by where they appear: in a URL, a command or a cookie.

Each table maps lower-case keywords to a pattern, which is tried only on text that contains one.
"""

import re
from collections.abc import Iterator

_QUOTE = r"(?:\\?[\"'])?"
_ARGUMENT = (
    r"(?![$<-])(?P<secret>(?<=')[^'\n]+|(?<=\")(?:[^\"\n\\]|\\(?!\"))+|[^\s\"'`\\][^\s\"'`]*)"
)
_VALUE = _QUOTE + _ARGUMENT
_OTHER_ARGUMENT = r"(?:'[^'\n]{1,200}'|\"[^\"\n]{1,200}\"|[^\s|;&<>`-][^\s|;&<>`]{0,200}+)"
_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?\s"
_READS_A_PASSWORD = (
    r"(?:sudo (?:-\w{1,8} (?:\w{1,32} )?){0,3}(?:-[a-zA-Z]{0,4}S|--stdin)"
    r"|(?:sudo )?(?:(?:ch|smb|ht)?passwd|kinit|su)(?![\w.-])|[^\n|;&]{0,120}--password-stdin)"
)
_HTPASSWD_OPTIONS = r"(?=[^\n]{0,30}?-[a-zA-Z]{0,6}b)(?:-[a-zA-Z]{1,7} (?:\d{1,2} )?){1,6}+"
_SQL_TEXT = r"[NE]?\\?['\"](?![$<{%:?])(?P<secret>[^\s'\"\\](?:[^\n'\"]|''){0,200}?)\\?['\"](?!'\w)"


def _option(commands: str, option: str, between: str = _SAME_COMMAND) -> str:
    return rf"\b(?:{commands})(?:\.exe)?(?=\s){between}(?:{option}){_VALUE}"


IN_URLS_AND_HEADERS = {
    ("://",): r"://(?:[^\s:/@]{0,100}:|(?=\w{24,100}@))(?![$<{])(?P<secret>[^\s/]{1,200})@",
    ("hook",): r"(?:hooks\.(?:slack|zapier)\.com/\w+|discord(?:app)?\.com/api(?:/v\d+)?/webhooks"
    r"|webhook\.office\.com/\w+)/(?P<secret>[\w/@-]{8,})",
    ("sig=", "signature="): r"[?&;](?:sig|[\w-]{0,12}[Ss]ignature)=(?P<secret>[\w%+/=-]{16,})",
    ("authorization",): r"(?i)authorization[\"']?: ?[\"']?(?:(?:basic|bot|bearer|token) "
    r"(?![a-z]{1,14}\b(?![=+/.-]))|(?=[a-z]{0,40}\d[\w+/=]{12}))(?P<secret>[^\s\"'`$<{\[][^\s\"'`]{5,})",
}

WITH_AN_OPTION = {
    ("curl",): _option(
        "curl", r"(?:-[a-zA-Z]{0,6}[uU] ?|--(?:proxy-)?user[ =])\\?[\"']?[^\s:\"']{0,100}:"
    ),
    ("mysql", "mariadb"): _option(r"(?:mysql|mariadb)[\w-]{0,8}", "-p"),
    ("sshpass", "login", "mongo", "cqlsh", "useradd", "usermod"): _option(
        "sshpass|(?:docker|podman|registry|az|oc) login|mongo(?:sh|dump|restore)|cqlsh"
        "|useradd|usermod",
        "-p ?",
    ),
    ("sqlcmd", "bcp ", "ipmitool", "mosquitto"): _option(
        "sqlcmd|bcp|ipmitool|mosquitto_[ps]ub", "-P ?"
    ),
    # "zip" also occurs in prose, so no comma may come between it and the option.
    ("zip ",): _option("(?<![.-])(?:un)?zip", "-[a-z]{0,4}P ?", r"[^\n|;&,`]{0,200}?\s"),
    ("7z", "rar "): _option("(?<![.-])(?:7z[arz]?|(?:un)?rar)", "-h?p"),
    ("redis-cli",): _option("redis-cli", "-a "),
    ("secret set",): _option("secret set", "(?:-b|--body|--value)[ =]"),
    ("ldap",): _option("ldap[a-z]{3,8}", "-[xLZ]{0,5}w ?"),
    ("lftp",): _option("lftp", r"(?:-u ?|--user[ =])[\"']?[^\s,\"']{1,100},"),
    ("smb", "rpcclient"): _option(
        "smb[a-z]{3,6}|rpcclient", r"(?:-U ?|--user[ =])[\"']?[^\s%\"']{1,100}%"
    ),
    ("ssh-keygen",): _option("ssh-keygen", "-N ?"),
    ("openssl",): _option(
        "openssl", r"-k |passwd (?:-salt \S{1,32} |-(?:[156]|apr1|crypt) ){1,3}+"
    ),
    ("keytool",): _option("keytool", "-new "),
    ("pass:",): rf"-pass(?:in|out|word)? {_QUOTE}pass:{_ARGUMENT}",
    ("storepass", "keypass", "--pass "): rf"\s(?:-(?:src|dest)?(?:store|key)|--)pass {_VALUE}",
    ("htpasswd",): rf"htpasswd (?:(?=[^\n]{{0,30}}?-[a-zA-Z]{{0,6}}n){_HTPASSWD_OPTIONS}"
    rf"|{_HTPASSWD_OPTIONS}{_OTHER_ARGUMENT} ){_OTHER_ARGUMENT} (?![|;&>]){_VALUE}",
    ("-asplaintext",): r"(?i)ConvertTo-SecureString (?:-AsPlainText |-Force |-String ){0,3}"
    rf"\\?[\"']{_ARGUMENT}",
}
"""Patterns that need a command-line option, so text with no option can skip them all."""

WITHOUT_AN_OPTION = {
    ("echo ", "printf "): rf"\b(?:echo|printf) (?:-[ne]{{1,2}} |[\"']?%s(?:\\n)?[\"']? )?{_QUOTE}"
    r"(?![\w.-]{0,32}:?[$<])(?P<secret>(?<=')[^'\n]{1,200}|(?<=\")[^\"\n]{1,200}?|[^\s\"'|]{1,200})"
    rf"{_QUOTE} ?\| ?{_READS_A_PASSWORD}",
    ("<<<",): rf"\b(?:sudo -[a-zA-Z]{{0,4}}S|chpasswd|passwd --stdin)\b[^\n|;&<]{{0,200}}"
    rf"<<< ?{_VALUE}",
    ("net use",): r"(?i)\bnet use (?:[a-z*]:? )?\"?\\\\\S{1,200} (?:/\S{1,100} ){0,3}+"
    r"(?=\S{1,100}+[ \t]{0,8}(?:$|[\r\n/&|])|\w{0,30}\d)"
    rf"(?![*/&|>]){_VALUE}",
    (
        "net user ",
    ): rf"(?i)\bnet user {_OTHER_ARGUMENT} (?![*/])(?=\S{{1,100}} /|\w{{0,30}}\d){_VALUE}",
    ("sqlplus",): r"\bsqlplus (?:-\w ){0,3}\w{1,30}/(?![$<])(?P<secret>[^\s@]+)",
    (":5432:",): r":5432:[\w*-]{1,63}:[\w.*-]{1,63}:(?![$<])(?P<secret>[^\s\"'`]+)",
    ("identified ",): r"(?:IDENTIFIED (?:WITH \w{1,40} )?BY|(?i:\b(?:user|grant) [^\n;]{1,120}?"
    rf"(?<![a-z]{{2}} is)(?<! are)(?<! was) identified (?:with \w{{1,40}} )?by)) {_SQL_TEXT}",
    ("identified by",): r"IDENTIFIED BY (?!PASSWORD|RANDOM|VALUES)(?P<secret>\w[\w$#]*)",
    (
        "password",
    ): r"(?:\bPASSWORD|(?i:\b(?:create|alter) (?:user|role|login) [^\n;]{1,120}?password))"
    rf"(?: ?[=(] ?| ){_SQL_TEXT}",
    # A .netrc file. Journals are redacted line by line, so a single line must match too.
    ("password ", "password\t"): r"(?m)(?:\b(?:machine\s{1,9}\S{1,200}|default)\s{1,9}login\s{1,9}"
    r"\S{1,100}\s{1,9}|\bmachine [\w-]{1,63}\.\S{1,200} "
    r"|^[ \t]{0,9}(?=password\s[a-z]{0,30}\d\S{0,99}$))"
    rf"password[ \t]{{1,9}}{_VALUE}",
}


_ATTRIBUTE = r"(?i:name|key|domain|path|url|expires|max-?_?age|same_?site|priority|store_?id)\b"
_NO_VARIABLE = r"(?!\\?\"?(?:[$<{]|%s|\.\.\.))"
_SETTING = r"(?i:path|domain|expires|max-age|samesite|secure|httponly)="
_PAIRS = rf"(?!{_SETTING})[\w.%-]{{1,100}}={_NO_VARIABLE}"
_TO_THE_QUOTE = r"(?P<secret>(?:(?<==)\\?\"\w[^\s\"]{0,2000}\"|[^\n\"'`\\]|\\(?![nr\"']))+)"
_COOKIE_VALUE = rf"{_NO_VARIABLE}(?P<secret>[^\s\"'`;,&\\]{{6,}})"
_GAP = r"(?:[ \t]{1,16}|\\t)"

COOKIES = {
    ("cookie",): r"(?i)cookie[s23]?(?:(?:\\?[\"']\]?|\*\*|`)? ?(?::|=>?)\*{0,2}"
    r"|\\?[\"'], ?(?:\\?\"value\\?\":)?(?= ?\\?[\"'])|(?<=<cookie)|(?<=--cookie)(?= [\"']))"
    rf"[ \t]{{0,4}}\[?(?:\\?[\"'`])?{_PAIRS}{_TO_THE_QUOTE}",
    ("curl", "--cookie"): r"(?:\bcurl\b(?:[^\n|;&]|(?<=\\)\n){0,300}?\s-[a-zA-Z]{0,6}b ?|--cookie )"
    rf"(?P<quote>\$?\\?[\"'])?{_PAIRS}(?P<secret>(?(quote)[^\n\"'\\]|[^\s\"'`])+)",
    ("cookie(", "cookies.set(", "cookies["): r"(?i)cookie(?:s\.set\(|s\[|\()[\"'][\w.-]{1,100}[\"']"
    rf"(?:,|\] ?=) ?[\"'](?=[^\s\"']{{0,40}}\d){_COOKIE_VALUE}",
    # A line of a cookie jar.
    ("e\t/", "e\\t/", "e /"): rf"(?:TRUE|FALSE){_GAP}/[^\s\\]{{0,200}}{_GAP}(?:TRUE|FALSE){_GAP}"
    rf"\d{{1,20}}{_GAP}[^\s\\]{{1,200}}{_GAP}(?P<secret>[^\s\\]+)",
    ("sessid", "sessionid", ".sid", "__secure-", "__host-", "cf_clearance"): r"(?:(?i:phpsessid"
    r"|jsessionid|asp\.net_sessionid|connect\.sid|cf_clearance)|__(?:Secure|Host)-[\w.-]{1,60})"
    rf"(?:=|[\"']?: ?[\"']?(?=[^\s\"']{{0,40}}\d)){_COOKIE_VALUE}",
    # Agent sessions have ids too, so skip values that look like a UUID or `ses_1a2b`.
    ("session=", "sessionid=", "sid="): r"(?<!-)(?:session(?:id)?|\b(?:sid|SID))="
    rf"(?![a-z]{{2,8}}_|[\da-f]{{8}}-)(?=[A-Za-z%]{{0,40}}\d)(?=[\w%+/=.]{{16}}){_COOKIE_VALUE}",
    ("; path=/", "; httponly", "; samesite=", "; secure"): r"(?<![Pp]ath)(?<!omain)(?<![Ss]ite)"
    rf"(?<![Aa]ge)={_NO_VARIABLE}(?P<secret>[^\s\"'`;=]{{8,}}+=*+); "
    r"(?:Path=/|path=/(?![\w.])|HttpOnly|SameSite=|Secure\b)",
}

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
    """Yield the offsets of each cookie value in a dictionary of cookies or a browser's export."""
    field = re.compile(_FIELD)
    for collection in re.finditer(_COLLECTION, text):
        yield from (it.span("secret") for it in field.finditer(text, *collection.span()))
