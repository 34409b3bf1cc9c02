"""Code versions computed by hashing the source, so that nobody has to remember to bump one."""

import base64
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from trimtab import __version__

READERS = ("core", "settings", "storage", "inputs")
"""The folders whose code affects how inputs are parsed."""
GRADER = (*READERS, "grading")

_PACKAGE = Path(__file__).parents[1]
_SOURCE_SUFFIXES = (".py", ".toml", ".sql", ".jinja", ".css", ".js")


def digest(*texts: str) -> str:
    return hashlib.blake2b("\0".join(texts).encode(errors="replace"), digest_size=8).hexdigest()


@cache
def code_version(*folders: str) -> str:
    """A digest of the source in these folders of the package, or else of all of it."""
    if folders:
        return digest(*map(_digest_folder, folders))
    packages = sorted(marker.parent.name for marker in _PACKAGE.glob("*/__init__.py"))
    return digest(_digest_files(_PACKAGE.iterdir()), code_version(*packages))


@cache
def _digest_folder(name: str) -> str:
    return _digest_files((_PACKAGE / name).rglob("*"))


def _digest_files(files: Iterable[Path]) -> str:
    hasher = hashlib.blake2b(__version__.encode(), digest_size=6)
    for file in sorted(file for file in files if file.suffix in _SOURCE_SUFFIXES):
        hasher.update(file.read_bytes())
    return hasher.hexdigest()


def is_installed_unchanged() -> bool:
    """Whether the code is exactly what an installer put here, and not a checkout or an edit."""
    from importlib import metadata

    try:
        listed = metadata.files("trimtab") or []
    except metadata.PackageNotFoundError:
        return False
    sources = [file for file in listed if file.parts[0] == "trimtab" and file.hash]
    return bool(sources) and all(
        file.hash and file.hash.value == _record_hash(_PACKAGE.parent / file) for file in sources
    )


def _record_hash(file: Path) -> str:
    content = file.read_bytes() if file.exists() else b""
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
