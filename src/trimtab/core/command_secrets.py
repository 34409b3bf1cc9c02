"""Patterns for a password given to a command, each under the lower-case signs that it needs."""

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
    # "zip" is a word of prose too, so no comma may come between.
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
"""These need an option, so a text without one can skip them all."""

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
    # A .netrc. Journals are redacted line by line, so one line of it must be enough.
    ("password ", "password\t"): r"(?m)(?:\b(?:machine\s{1,9}\S{1,200}|default)\s{1,9}login\s{1,9}"
    r"\S{1,100}\s{1,9}|\bmachine [\w-]{1,63}\.\S{1,200} "
    r"|^[ \t]{0,9}(?=password\s[a-z]{0,30}\d\S{0,99}$))"
    rf"password[ \t]{{1,9}}{_VALUE}",
}
