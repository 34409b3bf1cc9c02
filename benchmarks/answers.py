"""The command line that the benchmarks on labelled repositories share."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grade_accuracy import Checkout

from trimtab.core.text_files import read_text


def answers_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("answers", type=Path)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep each run's state")
    return parser


def labelled_checkouts(
    options: argparse.Namespace,
) -> Iterator[tuple[str, dict[str, Any], Checkout]]:
    """Each repository's name, its labels, and its clone."""
    with tempfile.TemporaryDirectory() as scratch:
        for answer in map(json.loads, read_text(options.answers).splitlines()):
            name = answer["repo"].rpartition("/")[2]
            state = (options.keep or Path(scratch)).resolve() / name
            yield name, answer, Checkout(options.checkouts.resolve() / name, "", state, [])
