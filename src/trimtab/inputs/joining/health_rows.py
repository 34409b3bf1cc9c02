"""Turns a family (a group of linked transcript files) into scored sessions. Runs in workers."""

import os
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime

import orjson

from trimtab.inputs import names
from trimtab.inputs.loading.parsers import as_input_error
from trimtab.inputs.transcripts.combine import combine
from trimtab.inputs.transcripts.health.score import assess, is_settled, last_active
from trimtab.inputs.transcripts.part import Part
from trimtab.inputs.transcripts.transcript import Transcript
from trimtab.inputs.worktrees import worktree_of
from trimtab.settings import Settings
from trimtab.storage.json_values import Row, from_json


def health_rows(
    settings: Settings,
    now: datetime,
    ends: Mapping[str, datetime],
    is_judges_prompt: Callable[[str], bool],
    family: Row,
) -> list[Row]:
    if family["unreadable"]:
        return [_unreadable(family, family["unreadable"])]
    try:
        return list(_scored(settings, now, ends, is_judges_prompt, family))
    except Exception as error:  # One odd file must not stop the rest.
        return [_unreadable(family, as_input_error(error).detail)]


def _scored(
    settings: Settings,
    now: datetime,
    ends: Mapping[str, datetime],
    is_judges_prompt: Callable[[str], bool],
    family: Row,
) -> Iterator[Row]:
    parts = [part for text in family["parts"] if (part := from_json(Part, text))]
    for transcript in combine(parts, settings.cost.prices):
        ended = last_active(transcript, family["modified"])
        is_over = any(
            ended <= ends[name] for name in ends.keys() & {transcript.id, transcript.path}
        )
        settled = is_over or is_settled(transcript, family["modified"], now, settings.health)
        health = assess(transcript, settings.health, settled=settled)
        yield {
            **_identity(transcript, is_judges_prompt(transcript.prompt)),
            "key": f"{family['family']}#{transcript.id}",
            "source": family["source"],
            "ended": ended,
            "settled": settled,
            "outcome": health.outcome,
            "health_score": health.health_score,
            "health_grade": health.health_grade,
            "health": orjson.dumps(health).decode(),
            "transcript": orjson.dumps(transcript).decode(),
        }


def _identity(transcript: Transcript, is_judges: bool) -> Row:
    by_path = [name for path in transcript.paths for name in names.of_transcript(path)]
    return {
        "session_id": transcript.id,
        "file": transcript.path,
        "harness": transcript.harness,
        # The judge's own runs are excluded by their folder, which not every harness logs.
        "cwd": names.JUDGE_FOLDER if is_judges else transcript.cwd,
        "worktree_of": worktree_of(transcript.cwd or ""),
        "started": transcript.start,
        "finished": transcript.finished,
        "interactive": transcript.interactive,
        "names": sorted({*names.by_id(transcript.id), *by_path}),
        "journal_names": names.by_id(transcript.id) + names.of_written(transcript.evidence.files),
    }


def _unreadable(family: Row, cause: str) -> Row:
    """A placeholder session for a transcript that cannot be read.

    With it the session is still counted, and its record is not graded as a run that did nothing.
    """
    file = family["file"]
    return {
        "key": file,
        "session_id": os.path.join(*file.split(os.sep)[-2:]),
        "file": file,
        "started": family["modified"],
        "ended": family["modified"],
        "finished": True,
        "settled": True,
        "interactive": False,
        "unreadable": cause,
        "names": names.of_transcript(file),
        "journal_names": [],
        "source": family["source"],
    }
