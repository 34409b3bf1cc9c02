"""Finds a password after a label in any language.

A word that is known to mean "password" vouches for almost any value. After any other label, the
value must have the shape that rules for passwords ask for.
"""

import re
from collections.abc import Iterator

from trimtab.core.named_secrets import CLOSERS, UNSPACED, ends_at, is_reference, is_words

_AMBIGUOUS = ("clave", "parola")
"""Also "key" in Spanish and "word" in Italian."""
ASCII_LABELS = (
    "passwort", "kennwort", "contrase", "mot de passe", "senha", "palavra-passe", "wachtwoord",
    "passord", "adgangskode", "salasana", "heslo", "haslo", "lozinka", "kata sandi", "sifre",
    "password", *_AMBIGUOUS,
)  # fmt: skip
OTHER_LABELS = (
    "lösenord", "hasło", "jelszó", "parolă", "şifre", "mật khẩu", "парол", "лозинка",
    "κωδικός πρόσβασης", "סיסמ", "كلمة المرور", "كلمة السر", "رمز عبور", "पासवर्ड", "รหัสผ่าน",
    "密码", "密碼", "口令", "パスワード", "暗証番号", "비밀번호", "패스워드",
)  # fmt: skip
"""Some are stems, and may take a short ending."""

_AFTER_A_LABEL = (
    r"(?<![dr]esenha)(?<![no]clave)"  # "Desenha" and "enclave" only end in a label.
    rf"(?:[^\W\d_{UNSPACED}]{{0,3}})(?: ?[(（][^()（）\n]{{1,24}}[)）])?"
    r"[\\\"'`*\]」】]{0,4}(?:(?P<sign>\s?[:：=＝])"
    r"|(?:(?: |(?<=[^\x00-\x7f]))[^\W\d](?:[^\W_]|[ '’-]){0,40}?)??"
    r"(?:\s?[:：|]| (?:ist|lautet|is|es|est|é|è|är|er|on|je|to|adalah|là|это|[—–-]) "
    r"|[是为為は는은][:：]?))[*_]{0,2}[^\S\n]{0,16}\*{0,2}\\?(?P<quote>[\"'`“„«「])?"
    rf"(?P<value>(?(quote)[^\n\"'`“”»」]|[^\s\"'`{UNSPACED}]){{4,120}})"
)
_NO_PASSWORD = re.compile(r"[\da-f]{7,40}|[A-Z]+-?\d+|v?[\d.:/TZ+-]+|.*[/_].*|.*\.[a-z]{1,4}")
"""A hash, a standard or a ticket, a version or a date, a name in code, a file."""

_STRONG = re.compile(
    r"[:：](?:(?<=：)|(?<=[^\x00-\x7f]:)|[*_]{0,2} )[*_ ]{0,4}[\"'`]?"
    r"(?=[A-Za-z0-9_-]{1,40}+[!@#$^&*])(?P<value>[A-Za-z0-9!@#$%^&*?+_-]{8,40}+)"
    rf"(?![^\s\"'`.,;{UNSPACED}]|[.,;][A-Za-z0-9])"
)
_SYMBOL = re.compile(r"[!@#$^&*]")
_A_NAME = re.compile(r"[\w-]+(?:[#!]\d+|@(?:v?\d{1,2}|[\da-f]{7,40}|[a-z-]+)|[!?]?_[a-z]{3}.*)")
"""An issue, a version or a revision of something, or a name in code."""


def labelled_passwords(text: str, label: str) -> Iterator[tuple[int, int]]:
    """Where each begins and ends."""
    for found in re.finditer(f"(?i){label}{_AFTER_A_LABEL}", text):
        value = found["value"].rstrip(CLOSERS)
        if value and not is_reference(value) and _is_password(value, found, label):
            yield found.start("value"), found.start("value") + len(value)


def _is_password(value: str, found: re.Match[str], label: str) -> bool:
    has_a_digit = any(map(str.isdigit, value))
    # With other words between, this may be a sentence about passwords.
    if not found["sign"] or label in _AMBIGUOUS:
        is_odd = has_a_digit and " " not in value and not is_words(value)
        return is_odd and not _NO_PASSWORD.fullmatch(value)
    if label == "password":  # `named_secrets` knows English, and its words for a password's state.
        return has_a_digit and not value.isascii() and " " not in value
    if not value.isascii():
        return has_a_digit and " " not in value
    if not has_a_digit and (label in value.lower() or ("_" in value and not found["quote"])):
        return False  # A variable, or a line of a form.
    stands_alone = found["quote"] or ends_at(found.string, found.end())
    return bool(stands_alone) or found["sign"] == "=" or not is_words(value)


def strong_passwords(text: str) -> Iterator[tuple[int, int]]:
    """Letters, digits and a symbol in one word after a colon, as in `Fjalëkalimi: Vjeshta#7x`."""
    for found in _STRONG.finditer(text):
        value = found["value"].rstrip("*")
        symbols = len(set(_SYMBOL.findall(value)))
        is_mixed = value != value.upper() and symbols + (value != value.lower()) >= 2
        if is_mixed and any(map(str.isdigit, value)) and not _A_NAME.fullmatch(value):
            yield found.start("value"), found.start("value") + len(value)
