"""Versions of code, taken from its text, so that nobody has to remember to raise one."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from trimtab import __version__

_PACKAGE = Path(__file__).parent
_SOURCE_SUFFIXES = (".py", ".toml", ".sql", ".jinja", ".css", ".js")


@cache
def code_version(*names: str) -> str:
    """A digest of modules and folders of the package. With no names, of all its logic."""
    hasher = hashlib.blake2b(__version__.encode(), digest_size=6)
    for name in names or ("",):
        place = _PACKAGE / name
        for file in sorted(place.rglob("*")) if place.is_dir() else [place]:
            if file.suffix in _SOURCE_SUFFIXES:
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
