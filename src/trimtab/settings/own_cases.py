"""Reads `trimtab-cases.toml`: example sessions, with the grade or category the owner expects."""

import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError, model_validator

from trimtab.core.errors import InputError, UsageError
from trimtab.core.text_files import read_text
from trimtab.settings.base import SettingsTable, Share


class OwnCase(SettingsTable):
    name: str
    journal: str | None = None
    transcript: str | None = None
    record: dict[str, Any] | None = None
    category: str | None = None
    min_grade: Share | None = None
    max_grade: Share | None = None

    @property
    def files(self) -> list[str]:
        return [file for file in (self.journal, self.transcript) if file]

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.journal or self.transcript or self.record):
            raise ValueError("give a `journal`, a `transcript` or a `record`")
        if self.category is None and self.min_grade is None and self.max_grade is None:
            raise ValueError("give a `category`, a `min_grade` or a `max_grade` to expect")
        return self


class _CaseFile(SettingsTable):
    case: list[OwnCase] = []


def read_own_cases(path: Path) -> list[OwnCase]:
    try:
        return (
            _CaseFile.model_validate(tomllib.loads(read_text(path))).case if path.exists() else []
        )
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{path}: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        raise UsageError(
            f"{path}: {place}: {first['msg'].removeprefix('Value error, ')}"
        ) from error
