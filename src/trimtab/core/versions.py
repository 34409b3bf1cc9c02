"""Versions of code, taken from its text, so that nobody has to remember to raise one."""

import base64
import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from trimtab import __version__

_PACKAGE = Path(__file__).parents[1]
_SOURCE_SUFFIXES = (".py", ".toml", ".sql", ".jinja", ".css", ".js")
# Parsing every module would add half a second to each run. A test holds these to the real graph.
_IMPORT = re.compile(r"^ *(?:from (trimtab\S*) import (\([^)]*\)|.*)|import (trimtab\S*))", re.M)
_QUOTED_NAME = re.compile(r'"(\w+\.(?:toml|sql)|templates)"')


def digest(*texts: str) -> str:
    return hashlib.blake2b("\0".join(texts).encode(errors="replace"), digest_size=8).hexdigest()


@cache
def package_version() -> str:
    """A digest of all the logic."""
    return _digest_files(_PACKAGE.rglob("*"))


@cache
def code_version(module: str) -> str:
    """A digest of a module, of all that it imports from the package, and of their data files."""
    return _digest_files(sources_of(module))


def sources_of(module: str) -> set[Path]:
    found: set[Path] = set()
    waiting = set(_files_of(module))
    while waiting:
        found.add(file := waiting.pop())
        waiting |= _needed_by(file) - found
    return found


@cache
def _files_of(module: str) -> list[Path]:
    """Empty if the name is that of a function or a class."""
    place = _PACKAGE.parent.joinpath(*module.split("."))
    return [file for file in (place.with_suffix(".py"), place / "__init__.py") if file.is_file()]


@cache
def _needed_by(file: Path) -> frozenset[Path]:
    if file.suffix != ".py":
        return frozenset()
    source, needed = _content(file).decode(), set[Path]()
    for package, names, module in _IMPORT.findall(source):
        imported = [module or package, *(f"{package}.{n}" for n in re.findall(r"\w+", names))]
        needed.update(found for name in imported for found in _files_of(name))
    for name in _QUOTED_NAME.findall(source):
        needed.update(filter(Path.is_file, (file.with_name(name), *file.with_name(name).glob("*"))))
    return frozenset(needed)


@cache
def _content(file: Path) -> bytes:
    return file.read_bytes()


def _digest_files(files: Iterable[Path]) -> str:
    hasher = hashlib.blake2b(__version__.encode(), digest_size=6)
    for file in sorted(files):
        if file.suffix in _SOURCE_SUFFIXES:
            hasher.update(_content(file))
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
