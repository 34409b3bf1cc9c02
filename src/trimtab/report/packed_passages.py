"""The text that the page's search reads, compressed so that more sessions fit."""

import base64
import zlib

import orjson

from trimtab.search.index import SearchIndex


class PackedPassages:
    """A line of JSON for each session that is added."""

    def __init__(self, index: SearchIndex | None) -> None:
        self._index, self._compressor, self._packed = index, zlib.compressobj(4), bytearray()

    @property
    def size(self) -> int:
        """In the page, so far."""
        return len(self._packed) * 4 // 3

    def add(self, session_id: str) -> None:
        passages = self._index.passages(session_id) if self._index else []
        self._packed += self._compressor.compress(orjson.dumps(passages, default=tuple) + b"\n")
        self._packed += self._compressor.flush(zlib.Z_SYNC_FLUSH)

    def finish(self) -> str:
        return base64.b64encode(self._packed + self._compressor.flush()).decode()
