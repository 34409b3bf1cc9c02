"""Finds a password after a label in any language.

After a word that is known to mean "password", almost any value counts. After any other label, the
value must look like a strong password, with letters, digits and a symbol.
"""

import re
from collections.abc import Iterator

from trimtab.core.named_secrets import CLOSERS, UNSPACED, ends_at, is_reference, is_words

_AMBIGUOUS = ("clave", "parola")
"""Words for "password" that also mean "key" (Spanish) and "word" (Italian)."""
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
"""Words for "password" that are not ASCII. Some are stems, and may take a short ending."""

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
"""Matches a hash, a standard's or ticket's number, a version, a date, an identifier or a file."""

_STRONG = re.compile(
    r"[:：](?:(?<=：)|(?<=[^\x00-\x7f]:)|[*_]{0,2} )[*_ ]{0,4}[\"'`]?"
    r"(?=[A-Za-z0-9_-]{1,40}+[!@#$^&*])(?P<value>[A-Za-z0-9!@#$%^&*?+_-]{8,40}+)"
    rf"(?![^\s\"'`.,;{UNSPACED}]|[.,;][A-Za-z0-9])"
)
_SYMBOL = re.compile(r"[!@#$^&*]")
_A_NAME = re.compile(r"[\w-]+(?:[#!]\d+|@(?:v?\d{1,2}|[\da-f]{7,40}|[a-z-]+)|[!?]?_[a-z]{3}.*)")
"""Matches a reference such as `repo#12` or `action@v4`, or an identifier in code."""


def labelled_passwords(text: str, label: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets of each password that follows `label` in `text`."""
    for found in re.finditer(f"(?i){label}{_AFTER_A_LABEL}", text):
        value = found["value"].rstrip(CLOSERS)
        if value and not is_reference(value) and _is_password(value, found, label):
            yield found.start("value"), found.start("value") + len(value)


def _is_password(value: str, found: re.Match[str], label: str) -> bool:
    has_a_digit = any(map(str.isdigit, value))
    # Unless ":" or "=" directly follows a clear label, this may be a sentence about passwords.
    if not found["sign"] or label in _AMBIGUOUS:
        is_odd = has_a_digit and " " not in value and not is_words(value)
        return is_odd and not _NO_PASSWORD.fullmatch(value)
    if label == "password":  # `named_secrets` handles ASCII values after the English label.
        return has_a_digit and not value.isascii() and " " not in value
    if not value.isascii():
        return has_a_digit and " " not in value
    if not has_a_digit and (label in value.lower() or ("_" in value and not found["quote"])):
        return False  # A variable, or a line of a form.
    stands_alone = found["quote"] or ends_at(found.string, found.end())
    return bool(stands_alone) or found["sign"] == "=" or not is_words(value)


def strong_passwords(text: str) -> Iterator[tuple[int, int]]:
    """Yield the offsets of each word after a colon that mixes letters, digits and a symbol.

    An example is `Fjalëkalimi: Vjeshta#7x`.
    """
    for found in _STRONG.finditer(text):
        value = found["value"].rstrip("*")
        symbols = len(set(_SYMBOL.findall(value)))
        is_mixed = value != value.upper() and symbols + (value != value.lower()) >= 2
        if is_mixed and any(map(str.isdigit, value)) and not _A_NAME.fullmatch(value):
            yield found.start("value"), found.start("value") + len(value)
