import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Run, Write, session_of
from trimtab.inputs.transcripts.failures import EXAMPLE_CHARS, MAX_EXAMPLES

TRACEBACK = "Traceback (most recent call last):\n  raise Error: x\nKeyError: 'cart'"


def examples(tmp_path, *events):
    return session_of(tmp_path, b.claude(Ask("Go."), *events)).failures


@pytest.mark.parametrize(
    ("output", "error"),
    [
        (TRACEBACK, "KeyError: 'cart'"),
        (
            "Building\n\x1b[31mbash: jq: command not found\x1b[0m\nDone",
            "bash: jq: command not found",
        ),
        ("", "exit code 2"),
    ],
)
def test_an_example_keeps_the_line_that_says_why(tmp_path, output, error):
    (example,) = examples(tmp_path, Run("make", output, 2))
    assert (example.tool, example.call, example.error) == ("Bash", "make", error)


def test_repeats_are_counted_and_a_later_success_is_noted(tmp_path):
    broken, edit = Run("make", "no", 2), Write("a.py", failed=True)
    found = examples(
        tmp_path, edit, broken, Run("make"), broken, Write("a.py"), Run("rg x", code=1)
    )
    assert [(f.call, f.count, f.recovered) for f in found] == [
        ("make", 2, False),
        ("a.py", 1, True),
    ]


def test_examples_are_few_short_and_free_of_credentials(tmp_path):
    secret = "ghp_" + "a1B2" * 9
    runs = [Run(f"push {secret} {n}" + " x" * 500, f"error: bad {secret}", 1) for n in range(300)]
    found = examples(tmp_path, *runs)
    assert len(found) == MAX_EXAMPLES
    assert max(len(each.call) for each in found) <= EXAMPLE_CHARS
    assert secret not in repr(found)
