"""Takes the comments out of source code, in any language that Pygments knows.

Lexing every version of every file would take minutes. So each lexer is asked once which of the
usual comment marks its language has, and one pattern then finds those.
"""

import re
from functools import cache, lru_cache
from posixpath import basename, splitext

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, String, is_token_subtype

from trimtab.inputs.bookkeeping import material_of

Marks = tuple[str, str]
"""A comment's opening and closing marks. An empty closing mark means the end of the line."""

_TRIPLE_QUOTES = ('"""', "'''")
# If one opening mark starts with another, such as `#=` and `#`, the longer comes first.
_MARKS: tuple[Marks, ...] = (
    ("/*", "*/"), ("<!--", "-->"), ("(*", "*)"), ("{-", "-}"), ("/-", "-/"), ("--[[", "]]"),
    ("<#", "#>"), ("#=", "=#"), ("#|", "|#"), ("=begin", "=end"), ("=pod", "=cut"),
    ("#if 0", "#endif"), *((quotes, quotes) for quotes in _TRIPLE_QUOTES),
    *((mark, "") for mark in ("#", "//", "--", ";", "%", "!", "'", '"', "REM ")),
)  # fmt: skip
_IN_AN_UNKNOWN_LANGUAGE: tuple[Marks, ...] = (("/*", "*/"), ("#", ""), ("//", ""))
_OPENS_A_DOCSTRING = re.compile(rb"\s*(?:[ru]|@\w*doc )?")
_LONGEST_LINE = 300
_lexer_for = lru_cache(maxsize=1024)(find_lexer_class_for_filename)


def split_comments(path: str, text: bytes) -> tuple[bytes, list[bytes]]:
    """The code, and the lines of its comments and docstrings."""
    if not text or material_of(path) != "source":
        return text, []
    pieces = _pattern(_language(path)).split(text)  # Code and comments, in turn.
    comments, end = [], 0
    for place in range(1, len(pieces), 2):
        code, comment = pieces[place - 1], pieces[place]
        start = end + len(code)
        end = start + len(comment)
        if code.rstrip(b" \t").endswith(b"\n") or _opens_a_comment(text, start, comment):
            comments.append(comment)
            pieces[place] = b""
    return b"".join(pieces), b"\n".join(comments).splitlines()


def is_code(path: str) -> bool:
    return _language(path) is not None


@lru_cache(maxsize=4096)
def _language(path: str) -> type[Lexer] | None:
    extension = splitext(path)[1]
    return _lexer_for(f"file{extension}" if extension else basename(path))


def _opens_a_comment(text: bytes, start: int, comment: bytes) -> bool:
    """Whether the mark at `start` opens a comment, and is not in a string, URL or expression."""
    code = text[max(start - _LONGEST_LINE, 0) : start].rpartition(b"\n")[2]
    if not code.strip():
        return True
    if comment.startswith((b'"""', b"'''")):
        return _OPENS_A_DOCSTRING.fullmatch(code) is not None
    is_quoted = code.count(b'"') % 2 or code.count(b"'") % 2 or code.count(b"`") % 2
    return not is_quoted and code[-1] in b" \t;,{})"


@cache
def _pattern(language: type[Lexer] | None) -> re.Pattern[bytes]:
    marks = (language and _marks_of(language)) or _IN_AN_UNKNOWN_LANGUAGE
    # An unclosed comment runs to the end of the file, so that no text is searched twice.
    ends = (rf"(?s:.*?)(?:{re.escape(end)}|\Z)" if end else r"[^\r\n]*" for _, end in marks)
    choices = (re.escape(start) + end for (start, _), end in zip(marks, ends, strict=True))
    return re.compile(f"({'|'.join(choices)})".encode())


def _marks_of(language: type[Lexer]) -> tuple[Marks, ...]:
    lexer = language(startinline=True)  # PHP without its opening tag.
    found = [marks for marks in _MARKS if _is_comment(lexer, marks)]
    if ("<!--", "-->") in found:  # An HTML page holds scripts and styles too.
        found += (marks for marks in (("/*", "*/"), ("//", "")) if marks not in found)
    return tuple(found)


def _is_comment(lexer: Lexer, marks: Marks) -> bool:
    start, end = marks
    sample = f"{start}\nsome inside words\n{end}\n" if end else f"{start} some inside words\n"
    kinds = {
        word: kind
        for kind, text in lexer.get_tokens(f"{sample}outside\n")
        for word in ("inside", "outside")
        if word in text
    }
    inside, outside = (kinds.get(word, String.Other) for word in ("inside", "outside"))
    if start in _TRIPLE_QUOTES:
        return inside in (String.Doc, String.Heredoc)
    is_comment = is_token_subtype(inside, Comment) and inside is not Comment.Preproc
    return is_comment and not is_token_subtype(outside, Comment)
