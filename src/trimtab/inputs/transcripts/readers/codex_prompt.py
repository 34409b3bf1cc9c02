"""What a person wrote in a Codex user message, which the harness also fills with context."""

import re

from trimtab.inputs.transcripts.fields import Record, as_record, text_of
from trimtab.inputs.transcripts.wording import is_automatic

_IMAGE_FRAMES = ("<image>", "<image name=", "</image>")
_CWD = re.compile(r"(?:<cwd>|Current working directory: )([^<\n]+)")
_EDITOR_REQUEST = "## My request for Codex:"


def own_words(message: Record) -> str:
    content = message.get("content")
    blocks = content if isinstance(content, list) else [content]
    # Newer versions say where each block came from.
    about = as_record(message.get("internal_chat_message_metadata_passthrough"))
    kinds = about.get("content_item_kinds")
    if isinstance(kinds, list) and len(kinds) == len(blocks):
        pairs = zip(blocks, kinds, strict=True)
        blocks = [block for block, kind in pairs if str(kind).startswith(("user.", "unknown"))]
    texts = (text_of(block).strip() for block in blocks)
    own = [text for text in texts if not (is_automatic(text) or text.startswith(_IMAGE_FRAMES))]
    return "\n".join(own).rpartition(_EDITOR_REQUEST)[2]


def stated_folder(message: Record) -> str:
    """Early rollouts name the working directory only in the context that they give the model."""
    text = text_of(message.get("content"))
    found = text.startswith("<environment_context>") and _CWD.search(text)
    return found[1].strip() if found else ""
