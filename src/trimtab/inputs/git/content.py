"""Asks git for the text and the attributes of files."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence

from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_COMPARED_SESSION_BYTES
from trimtab.core.repository import Repository
from trimtab.inputs.git.command import git, git_bytes

_BINARY_WITHIN = 8000
"""Git treats a file as binary if it has a zero byte within this many bytes of its start."""
_ATTRIBUTES = ("linguist-generated", "linguist-vendored")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def blob_sizes(repository: Repository, blobs: Collection[str]) -> dict[str, int]:
    """The size in bytes of each of these blobs that the repository has."""
    listing = (
        git(repository, "cat-file", "--batch-check", "--buffer", commits=blobs) if blobs else ""
    )
    rows = map(str.split, listing.splitlines())
    return {row[0]: int(row[2]) for row in rows if row[1] == "blob"}


def read_blobs(
    repository: Repository, groups: Sequence[Mapping[str, int]]
) -> Iterator[dict[str, bytes]]:
    """The text of each group's blobs, given their sizes. Binary ones are left out."""
    batch: list[Mapping[str, int]] = []
    size = 0
    for place, group in enumerate(groups, 1):
        batch.append(group)
        size += sum(group.values())
        if size >= MAX_COMPARED_SESSION_BYTES or place == len(groups):
            texts = _texts(repository, {blob: n for own in batch for blob, n in own.items()})
            yield from ({blob: texts[blob] for blob in own if blob in texts} for own in batch)
            batch, size = [], 0


def _texts(repository: Repository, sizes: Mapping[str, int]) -> dict[str, bytes]:
    given = "".join(f"{blob}\n" for blob in sizes).encode()
    output = git_bytes(repository, "cat-file", "--batch", "--buffer", given=given) if sizes else b""
    texts, end = {}, -1
    for blob, size in sizes.items():
        start = output.index(b"\n", end + 1) + 1
        text = output[start : (end := start + size)]
        if b"\0" not in text[:_BINARY_WITHIN]:
            texts[blob] = text.removeprefix(_BYTE_ORDER_MARK)
    return texts


def declared_generated(repository: Repository, paths: Collection[str]) -> dict[str, bool]:
    """The paths for which `.gitattributes` sets or unsets `linguist-generated` or `-vendored`."""
    command = ("-c", f"core.attributesFile={os.devnull}", "check-attr", "--cached", "--stdin", "-z")
    given = "".join(f"{repository.prefix}{path}\0" for path in paths).encode()
    try:
        output = git_bytes(repository, *command, *_ATTRIBUTES, given=given)
    except InputError:
        if not repository.is_partial():
            raise
        return {}  # A partial clone may lack the content of a `.gitattributes`.
    words = output.decode(errors="replace").split("\0")
    declared: dict[str, bool] = {}
    for name, value in zip(words[::3], words[2::3], strict=False):
        if value != "unspecified":
            path = name.removeprefix(repository.prefix)
            declared[path] = declared.get(path, False) or value not in ("unset", "false")
    return declared
