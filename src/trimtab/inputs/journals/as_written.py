"""Re-reads an entry from its file, including the quotations and tables that its sections omit."""

from trimtab.core.redaction import redact
from trimtab.core.text import printable
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.markdown import Block, read_blocks
from trimtab.inputs.journals.splitting import split_sessions


def as_written(entry: Entry, file_text: str) -> str:
    """The entry's full text, redacted. It is empty if the file no longer contains the entry."""
    blocks = read_blocks(redact("\n".join(printable(file_text).splitlines())))
    if not entry.anchor:
        return _shown(blocks)
    stored = [line for section in entry.sections for line in section.text.splitlines()]
    namesakes = [
        _shown(piece.blocks)
        for piece in split_sessions(blocks)
        if piece.title.startswith(entry.title.removesuffix("…"))
    ]
    # Among entries with this title, take the one with most of the stored lines. On a tie take the
    # shortest, since a later entry may repeat this one and add to it.
    return max(namesakes, key=lambda t: (sum(line in t for line in stored), -len(t)), default="")


def _shown(blocks: list[Block]) -> str:
    marks = {"heading": "# ", "quote": "> ", "open": "[ ] ", "ticked": "[x] "}
    return "\n".join(marks.get(block.box or block.kind, "") + block.text for block in blocks)
