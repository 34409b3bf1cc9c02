"""The text that the page's search reads, compressed so that more sessions fit."""

import base64
import zlib
from collections.abc import Sequence

import orjson

from trimtab.insights.problem import Problem
from trimtab.search.elsewhere import places_elsewhere
from trimtab.search.index import Passage, SearchIndex


class PackedPassages:
    """Compressed JSON Lines: one line for text outside any session, then one for each session."""

    def __init__(self, index: SearchIndex | None, problems: Sequence[Problem]) -> None:
        self._index, self._compressor, self._packed = index, zlib.compressobj(4), bytearray()
        self._write(places_elsewhere(index, problems))

    @property
    def size(self) -> int:
        """The bytes that the passages so far will take in the page, as base64."""
        return len(self._packed) * 4 // 3

    def add(self, session_id: str) -> None:
        self._write(self._index.passages(session_id) if self._index else [])

    def _write(self, passages: Sequence[Passage]) -> None:
        self._packed += self._compressor.compress(orjson.dumps(passages, default=tuple) + b"\n")
        self._packed += self._compressor.flush(zlib.Z_SYNC_FLUSH)

    def finish(self) -> str:
        return base64.b64encode(self._packed + self._compressor.flush()).decode()
