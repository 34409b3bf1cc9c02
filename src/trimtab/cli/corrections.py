"""Code shared by `label` and `rate`, which correct one session or those listed in a CSV file."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from trimtab.cli.options import print_json
from trimtab.cli.terminal import say
from trimtab.core.errors import InputError, Skipped, UsageError
from trimtab.core.text import plural
from trimtab.grading.categories.corrections import Corrections


def read_one(
    corrections: Corrections, workspace: Path, target: str, word: str, read: Callable[[str], str]
) -> dict[str, str]:
    try:
        value = read(word)
        return {corrections.target(target, [Path.cwd(), workspace]): value}
    except InputError as error:
        raise UsageError(str(error)) from error


def report(
    verb: str,
    describe: Callable[[str, str], str],
    given: Mapping[str, str],
    skipped: Sequence[Skipped],
    as_json: bool,
) -> None:
    """Print the corrections that were saved, and those that were skipped.

    `verb` is also the JSON key. `describe` returns the sentence for one target and its value.
    """
    for problem in skipped:
        say(f"Skipped {problem}", "yellow", stderr=True)
    if as_json:
        print_json({verb: given, "skipped": [problem._asdict() for problem in skipped]})
    elif len(given) == 1:
        [(target, value)] = given.items()
        say(f"{describe(target, value)}. The next run uses it.")
    else:
        done = f"{verb.capitalize()} {plural(len(given), 'session')}."
        say(done + " The next run uses them." * bool(given))
