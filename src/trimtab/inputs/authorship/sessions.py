"""Works out the net change of many sessions, with few calls of git."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

from trimtab.core.evidence import NetChange, Uncounted
from trimtab.core.limits import MAX_COMPARED_FILE_BYTES, MAX_COMPARED_SESSION_BYTES
from trimtab.core.repository import Repository
from trimtab.core.worker_pool import SHARD_ITEMS, WorkerPool
from trimtab.inputs.authorship.comments import is_code
from trimtab.inputs.authorship.copies import Version, originals
from trimtab.inputs.authorship.files import is_test, reads_as_generated
from trimtab.inputs.authorship.net import FEW_LINES, FileDiff, diff_of, net_changes
from trimtab.inputs.authorship.versions import FileVersions
from trimtab.inputs.bookkeeping import is_named_as_generated
from trimtab.inputs.git.content import blob_sizes, read_blobs

Files = Sequence[FileVersions]
"""The files that one session changed."""
Declared = Mapping[str, bool]
"""Whether each path is generated, for the paths where the owner has said so either way."""


def measure_sessions(
    repository: Repository,
    sessions: Sequence[Files],
    declared: Declared,
    history: Iterable[Version],
    workers: WorkerPool,
) -> Iterator[list[NetChange]]:
    """Yield each session's net changes, without files that cannot be compared, such as pictures."""
    _find_originals(repository, [_to_compare(files, declared) for files in sessions], history)
    starts = range(0, len(sessions), SHARD_ITEMS)
    batches = ([sessions[start : start + SHARD_ITEMS]] for start in starts)
    return chain.from_iterable(workers.map(partial(_measure_batch, repository, declared), batches))


def _measure_batch(
    repository: Repository, declared: Declared, sessions: Sequence[Files]
) -> list[list[NetChange]]:
    """This runs in a worker, which reads the files from git itself."""
    blobs = [[b for file in _to_compare(files, declared) for b in file.blobs] for files in sessions]
    sizes = blob_sizes(repository, {blob for own in blobs for blob in own})
    texts = read_blobs(repository, [_within_limits(own, sizes) for own in blobs])
    return [_measure(it, declared, sizes, own) for it, own in zip(sessions, texts, strict=True)]


def _to_compare(files: Files, declared: Declared) -> Files:
    return [file for file in files if file.is_readable and not _plain_reason(file, declared)]


def _plain_reason(file: FileVersions, declared: Declared) -> Uncounted | None:
    """Why none of a file's change counts, if that can be decided without reading its content."""
    if declared.get(file.path, is_named_as_generated(file.path)):
        return "generated"
    if not (file.before or file.after):
        return "undone" if file.lines or file.added_by else "layout"
    # A readable test file that was deleted is compared instead, as its lines may have moved.
    return "deleted_tests" if is_test(file.path) and not (file.after or file.is_readable) else None


def _find_originals(
    repository: Repository, sessions: Sequence[Files], history: Iterable[Version]
) -> None:
    new = {
        (file.added_by.commit, file.added_by.path): file
        for files in sessions
        for file in files
        if file.added_by and not 0 < file.lines <= FEW_LINES  # A picture has no lines.
    }
    for place, blob in originals(repository, history, new).items():
        new[place].original = blob


def _within_limits(blobs: Sequence[str], sizes: Mapping[str, int]) -> dict[str, int]:
    kept, room = {}, MAX_COMPARED_SESSION_BYTES
    for blob in dict.fromkeys(blobs):
        if blob in sizes and sizes[blob] <= min(room, MAX_COMPARED_FILE_BYTES):
            kept[blob] = sizes[blob]
            room -= sizes[blob]
    return kept


def _measure(
    files: Files, declared: Declared, sizes: Mapping[str, int], texts: Mapping[str, bytes]
) -> list[NetChange]:
    changes, diffs = [], []
    for file in files:
        reason = _plain_reason(file, declared)
        if not reason and file.path not in declared and _is_generated(file, sizes, texts):
            reason = "generated"
        if reason:
            changes.append(NetChange(file.path, uncounted={reason: file.lines}))
        elif diff := _diff(file, texts):
            diffs.append(diff)
        elif file.after == [file.original]:
            changes.append(NetChange(file.path, uncounted={"copied": file.lines}))
        else:
            continue
        changes += (NetChange(name) for name in file.names if name != file.path)
    return changes + net_changes(diffs)


def _is_generated(file: FileVersions, sizes: Mapping[str, int], texts: Mapping[str, bytes]) -> bool:
    blob = (file.after or file.before)[-1]
    if blob in texts:
        return reads_as_generated(file.path, texts[blob])
    # A new code file too large to compare must be generated: nobody writes that much in a session.
    return not file.before and sizes.get(blob, 0) > MAX_COMPARED_FILE_BYTES and is_code(file.path)


def _diff(file: FileVersions, texts: Mapping[str, bytes]) -> FileDiff | None:
    if not all(blob in texts for blob in (*file.before, *file.after)):
        return None
    before, after = (b"\n".join(texts[b] for b in side) for side in (file.before, file.after))
    return diff_of(file.path, file.lines, before, after, texts.get(file.original, b""))
