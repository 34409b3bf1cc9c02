"""Which files may be transcripts. Keep imports light: even a run with nothing to do loads this."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from trimtab.inputs.harnesses import HARNESSES, Environment

_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_SUFFIXES = (".jsonl", ".json", ".ndjson", ".zst", ".gz", ".log", ".txt", *_DATABASE_SUFFIXES)
# A harness may rename a transcript when its session is reset or deleted.
_RETIRED = (".jsonl.reset.", ".jsonl.deleted.")

_SIDECARS = ("*.tar.gz", *(pattern for harness in HARNESSES for pattern in harness.sidecars))
_SIDECAR = re.compile(
    "|".join(re.escape(pattern.lower()).replace(r"\*", "[^/]*") for pattern in _SIDECARS)
)


def records_store(environ: Mapping[str, str]) -> Path:
    """Where gptme-sessions keeps its records when it is given no workspace."""
    folder = Environment(environ).folder("GPTME_SESSIONS_DIR", ".local/share/gptme-sessions")
    return folder / "session-records.jsonl"


def harness_folders(environ: Mapping[str, str]) -> list[Path]:
    """Each harness's own folder or file, whether or not it exists."""
    return [folder for harness in HARNESSES for folder in harness.folders(Environment(environ))]


def is_candidate(path: str) -> bool:
    """Whether a file is worth opening. Its content decides what it is."""
    parents, _, name = path.lower().rpartition(os.sep)
    if not (name.endswith(_SUFFIXES) or any(mark in name for mark in _RETIRED)):
        return False
    folder = parents.rpartition(os.sep)[2]
    return not (_SIDECAR.fullmatch(name) or _SIDECAR.fullmatch(f"{folder}/{name}"))


def companions(path: str) -> tuple[str, ...]:
    """Files whose change means that this one must be read again. They need not exist."""
    if path.endswith(_DATABASE_SUFFIXES):
        return (f"{path}-wal",)
    return tuple([other for harness in HARNESSES for other in harness.companions(path)])
