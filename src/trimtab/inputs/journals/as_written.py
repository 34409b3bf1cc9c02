"""An entry's whole text, with the quotations, tables and results that are not stored."""

from trimtab.core.redaction import redact
from trimtab.core.text import printable
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.markdown import Block, read_blocks
from trimtab.inputs.journals.splitting import split_sessions


def as_written(entry: Entry, file_text: str) -> str:
    """Empty if the file no longer holds the entry."""
    blocks = read_blocks(redact("\n".join(printable(file_text).splitlines())))
    if not entry.anchor:
        return _shown(blocks)
    stored = [line for section in entry.sections for line in section.text.splitlines()]
    namesakes = [
        _shown(piece.blocks)
        for piece in split_sessions(blocks)
        if piece.title.startswith(entry.title.removesuffix("…"))
    ]
    # Of those that hold all of its lines, a later one may only have added to them.
    return max(namesakes, key=lambda t: (sum(line in t for line in stored), -len(t)), default="")


def _shown(blocks: list[Block]) -> str:
    marks = {"heading": "# ", "quote": "> ", "open": "[ ] ", "ticked": "[x] "}
    return "\n".join(marks.get(block.box or block.kind, "") + block.text for block in blocks)
