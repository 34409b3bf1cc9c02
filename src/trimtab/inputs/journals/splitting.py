"""Splits a journal file into a `Piece` for each session, by its headings, times or log lines."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from trimtab.inputs.journals.headings import NUMBERED_SESSION, part_named, subject_of
from trimtab.inputs.journals.markdown import STAMPED, Block
from trimtab.inputs.journals.moments import read_header

_LEADING_CLOCK = re.compile(r"(?i)\W{0,2}(?:(?:session|run|entry|update)\W{1,4})?\d\d?:\d\d\b")
_CLOCK = re.compile(r"(?<![\d:])\d\d?:\d\d(?!\d)")
_AFTER_CLOCK = re.compile(r"^\W{0,2}\d\d?:\d\d(?::\d\d)?(?: ?[A-Z]{1,4}\b)?(?!\d)\W*")
_FEWEST_TIMES = 4
_LONGEST_SESSION_HOURS = 6
_LEADING_DATE = re.compile(r"\W{0,2}(?:[^\W\d]{3,9}\W{1,3}){0,2}\d")
_NUMBERED_ELSEWHERE = re.compile(
    r"(?i)\W{0,2}(?:(?:セッション|サイクル|会话|會話|迭代|세션|sesi[oó]n|sessão|sessione|séance|sitzung|сессия)"
    r" ?[#№]? ?\d|第 ?\d+ ?(?:[天轮輪]|次会话|回?セッション)|\d+ ?(?:日目|일차))"
)
_OPENS_A_SESSION = re.compile(r"(?i)(?:session|iteration)(?: #?\d|: )")
_LONGEST_BANNER = 120
_FEWEST_LINES = 2
_FEWEST_DAYS = 3
_FEWEST_STORIES = 5
_STORY = re.compile(r"\W{0,2}(?:(?i:task|story|feature) #?|[A-Z]{1,5}-)\d")
_FIELD_LINES = 4
_DATE_FIELD = re.compile(r"(?i)(?:date|time(?:stamp)?|completed|日期|时间|日付|日時|날짜) ?:")
_FEWEST_ROWS = 3
_ROWS_SHARE = 0.4
"""The least share of a log's text that its rows must make up. The rest may be instructions."""
_AFTER_STAMP = re.compile(rf"^{STAMPED.pattern}\S*(?: [A-Z]{{1,4}}\b)?\W*")
_DATED_ROW = re.compile(r"(20\d\d-\d\d-\d\d) \| (?=.* \| )")
_A_LOG = re.compile(
    r"(?i)(?:\b(?:(?:work|dev)?log|journal|diary)|日[志誌記记]|ログ|記録|记录|일지)"
    r"(?:$|: | [/—–-] )"
)
_LIST_OF_RUNS = re.compile(r"(?i)\b(?:wake|run|session|cycle|work) history$")
_ONLY_A_DATE = re.compile(r"[\d\W]{8,12}")


class Piece(NamedTuple):
    title: str
    blocks: list[Block]
    parents: tuple[str, ...] = ()
    """The headings above its own, nearest first."""


def split_sessions(blocks: list[Block], is_a_day: bool = False) -> list[Piece]:
    """The file's sessions, in order. `is_a_day` means that its name has a date but no time."""
    return max(_split_page(blocks), _split_day(blocks) if is_a_day else [], key=len)


def _split_day(blocks: list[Block]) -> list[Piece]:
    """Splits at each heading or line with a time, if the times span too long for one session."""
    starts = dict(_timed_blocks(blocks))
    lead = blocks[: min(starts, default=0)]
    if any(it.level > 1 and part_named(it.text) == "outcome" for it in lead):
        return []  # A summary, and then the steps of the one session that it sums up.
    clocks = (read_header([blocks[start].text]).clock for start in starts)
    hours = [clock.hour for clock in clocks if clock]
    # Too few times, or one such as "48:00" shows that they are all minutes and seconds.
    if len(hours) < max(len(starts), _FEWEST_TIMES):
        return []
    if max(hours) - min(hours) <= _LONGEST_SESSION_HOURS:
        return []
    pieces = []
    for start, end in pairwise([*starts, len(blocks)]):
        first, *rest = blocks[start:end]
        if first.kind == "line":
            told = replace(first, text=_AFTER_CLOCK.sub("", first.text))
            rest = [told, *takewhile(lambda block: block.kind != "heading", rest)]
        pieces.append(Piece(first.text, rest, starts[start]))
    return pieces


def _timed_blocks(blocks: list[Block]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yields the index of each block that gives a time of day, with the heading above it.

    Times under a session's own heading, or in a plan or a status report, are skipped.
    """
    above: list[Block] = []
    for index, block in enumerate(blocks):
        if block.kind == "heading":
            above = [heading for heading in above if heading.level < block.level]
            is_timed = bool(_CLOCK.search(block.text))
        else:
            is_timed = block.kind == "line" and bool(_AFTER_CLOCK.match(block.text))
        if is_timed and not any(_opens_a_session(heading) for heading in above):
            yield index, tuple(heading.text for heading in above[-1:])
        if block.kind == "heading":
            above.append(block)


def _opens_a_session(heading: Block) -> bool:
    is_a_part = heading.level > 1 and part_named(heading.text) in ("plan", "ignored", "status")
    return bool(is_a_part or _CLOCK.search(heading.text) or NUMBERED_SESSION.search(heading.text))


def _split_page(blocks: list[Block]) -> list[Piece]:
    headings = [index for index, block in enumerate(blocks) if block.kind == "heading"]
    if all(blocks[index].level == 1 for index in headings) and (
        pieces := _split_lines(blocks) or _split_plain(blocks)
    ):
        return pieces
    if not headings:
        return [Piece("", blocks)]
    if pieces := _split_register(blocks):
        return pieces
    first = blocks[headings[0]]
    peers = [index for index in headings[1:] if blocks[index].level <= first.level]
    repeats = names_a_session(first.text) and any(names_a_session(blocks[i].text) for i in peers)
    has_title = first.level == 1 or not peers or names_a_session(first.text)
    if repeats or not has_title or (part_named(first.text) and _is_section(first, peers)):
        return _split(Piece("", blocks))
    return _split(Piece(first.text, blocks[: headings[0]] + blocks[headings[0] + 1 :]))


def _split_lines(blocks: list[Block]) -> list[Piece]:
    """Splits a log with one timestamped line per session.

    The lines must span several days, or they could be the timeline of a single session.
    """
    stamped = [(found[1], block) for block in blocks if (found := STAMPED.match(block.text))]
    if len({day for day, _ in stamped}) < _FEWEST_DAYS or 3 * len(stamped) < 2 * len(blocks):
        return []
    return [_one_line(block) for _, block in stamped]


def _split_register(blocks: list[Block]) -> list[Piece]:
    """Splits a file that is headed as a log, and has one line or table row per session."""
    headings = [block.text for block in blocks if block.kind == "heading"]
    if not any(_A_LOG.search(text) or _LIST_OF_RUNS.search(text) for text in headings):
        return []
    lines = [block for block in blocks if block.kind == "line"]
    days = {found[1] for it in lines if (found := STAMPED.match(it.text))}
    # Timestamps that all fall on one day are one session's timeline, so do not split at them.
    start = STAMPED if len(days) > 1 else _DATED_ROW
    rows = [it for it in lines if start.match(it.text)]
    is_slight = sum(len(it.text) for it in rows) < _ROWS_SHARE * sum(len(it.text) for it in lines)
    if len(rows) < _FEWEST_ROWS or is_slight or any(map(names_a_session, headings)):
        return []
    return list(map(_one_line, rows))


def _one_line(block: Block) -> Piece:
    told = _DATED_ROW.sub("", _AFTER_STAMP.sub("", block.text), count=1)
    return Piece(block.text, [replace(block, text=told)])


def _split_plain(blocks: list[Block]) -> list[Piece]:
    """Splits a plain-text log whose entries open with a line such as `[Session 3]`."""
    starts = [index for index, block in enumerate(blocks) if _is_banner(block)]
    spans = list(pairwise([*starts, len(blocks)]))
    filled = sum(end - start > _FEWEST_LINES for start, end in spans)
    is_headed = any(block.kind == "heading" and names_a_session(block.text) for block in blocks)
    if is_headed or filled < max(2, len(spans) / 2):
        return []
    return [
        Piece(blocks[start].text.strip("=[] "), blocks[start + 1 : end]) for start, end in spans
    ]


def _is_banner(block: Block) -> bool:
    if block.kind != "line" or len(block.text) > _LONGEST_BANNER or block.text.endswith("."):
        return False
    text = block.text.strip("=[] ")
    if block.text.startswith(("==", "[")) and names_a_session(text):
        return True
    return bool(_OPENS_A_SESSION.match(text)) or ("session" in text.lower() and _is_dated(text))


def _is_section(heading: Block, peers: list[int]) -> bool:
    """Whether a first heading such as "Summary" opens a section, in a file with no title."""
    has_subject = re.search(r": | [-—–] |\d", heading.text) is not None
    return not has_subject and (heading.level > 1 or bool(peers))


def _split(piece: Piece) -> list[Piece]:
    starts = _session_starts(piece)
    if not starts:
        return [piece]
    parents = (piece.title, *piece.parents) if piece.title else piece.parents
    lead = piece.blocks[: starts[0]]
    if len(starts) == 1:
        rest = lead + piece.blocks[starts[0] + 1 :]
        return _split(Piece(piece.blocks[starts[0]].text, rest, parents))
    # A day's first session is often written with no heading of its own, and others appended.
    has_own_work = any(block.kind == "heading" and part_named(block.text) for block in lead)
    pieces = [piece._replace(blocks=lead)] if has_own_work and _is_dated(piece.title) else []
    for start, end in zip(starts, [*starts[1:], len(piece.blocks)], strict=True):
        pieces += _split(Piece(piece.blocks[start].text, piece.blocks[start + 1 : end], parents))
    return pieces


def _session_starts(piece: Piece) -> list[int]:
    headings = [(i, block) for i, block in enumerate(piece.blocks) if block.kind == "heading"]
    if not headings or len(piece.parents) > 3 or NUMBERED_SESSION.search(piece.title):
        return []
    is_container = not subject_of(piece.title)
    is_a_log = bool(_A_LOG.search(piece.title)) and not _is_dated(piece.title)
    levels = sorted({block.level for _, block in headings})
    top = [(index, block.text) for index, block in headings if block.level == levels[0]]
    starts = [
        index
        for index, text in top
        if names_a_session(text)
        or (is_container and _LEADING_CLOCK.match(text))
        or (is_a_log and _states_its_date(piece.blocks[index + 1 : index + 1 + _FIELD_LINES]))
    ]
    leads = bool(starts) and starts[0] == top[0][0]
    if len(starts) >= 2 and (leads or 2 * len(starts) >= len(top)):
        return starts
    # An agent loop's log has an entry per user story. One session would not finish so many.
    stories = [index for index, text in top if names_a_story(text)]
    if (is_a_log or not piece.title) and len(stories) >= max(_FEWEST_STORIES, len(top) / 2):
        return stories
    if (is_container or _A_LOG.search(piece.title)) and leads and len(top) == 1:
        return starts
    # A day's log, in which each job that ran has added a heading of its own.
    if _ONLY_A_DATE.fullmatch(piece.title) and len(top) >= 3 and top[0][0] == 0:
        known = sum(part_named(text) is not None for _, text in top)
        return [index for index, _ in top] if 5 * known < len(top) else []
    # Sessions gathered under one heading, such as "Sessions" or a month.
    below = [(i, block.text) for i, block in headings if block.level in levels[1:2]]
    starts = [index for index, text in below if names_a_session(text)]
    if len(starts) >= max(2, 0.8 * len(below)) and len(below) >= len(top):
        return starts
    # In a file titled as a log, session headings may be at any depth.
    named = [(index, block.level) for index, block in headings if names_a_session(block.text)]
    highest = min((level for _, level in named), default=0)
    starts = [index for index, level in named if level == highest]
    return starts if is_a_log and len(starts) >= 3 else []


def _states_its_date(blocks: list[Block]) -> bool:
    lines = takewhile(lambda block: block.kind == "line", blocks)
    return any(_DATE_FIELD.match(line.text) and _is_dated(line.text) for line in lines)


def names_a_session(heading: str) -> bool:
    numbered = NUMBERED_SESSION.search(heading[:200])
    if numbered and heading.count(" ", 0, numbered.start()) <= 1:
        return not heading.lower().startswith(("next", "previous", "prior", "last", "since", "for"))
    if _NUMBERED_ELSEWHERE.match(heading):
        return True
    return _is_dated(heading) and (
        bool(_LEADING_DATE.match(heading)) or part_named(heading) is None
    )


def names_a_story(heading: str) -> bool:
    return _STORY.match(heading) is not None


def counts_sessions(name: str) -> bool:
    """Whether a file's name or a heading gives a session's number anywhere in it."""
    spaced = re.sub(r"[-_]", " ", name[:200])
    return bool(NUMBERED_SESSION.search(spaced) or _NUMBERED_ELSEWHERE.search(spaced))


def _is_dated(heading: str) -> bool:
    return any(map(str.isdigit, heading)) and read_header([heading]).day is not None
