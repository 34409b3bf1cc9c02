import re
import runpy
import shlex
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import click
import pytest

from tests.git.builders import AGENT, START, Repo
from trimtab.cli import main
from trimtab.cli.overview import ENTRIES
from trimtab.settings.template import COMMON, settings_template

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def steps_of(page):
    """Each command of its console blocks, with the output that it shows."""
    for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.S):
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, _, shown = step.partition("\n")
            yield command, shown


def assert_parses(words):
    command = main.get_command(click.Context(main), words[0])
    assert command, words
    # The parser alone, so that the files that an example names need not exist.
    context = click.Context(command, help_option_names=["-h", "--help"])
    _, left_over, _ = command.make_parser(context).parse_args(words[1:])
    assert not left_over, words


@pytest.mark.slow
def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    repo, now = Repo(tmp_path / "my-agent"), (datetime.now(UTC) - START).total_seconds() // 60
    repo.commit(now - 900, "Plan", {"TODO.md": "- [ ] Add the tide tables to the site\n"}, AGENT)
    for n, name in enumerate(["parser", "cache", "login", "export", "search", "mailer"]):
        code = "".join(f"{name}_{line} = {line}\n" for line in range(20))
        repo.commit(now - 800 + 120 * n, f"Add the {name}", {f"{name}.py": code}, AGENT)

    steps = list(steps_of(ROOT / "docs/tutorial.md"))
    script = "set -e\n" + "".join(f"{command}\nprintf '\\f'\n" for command, _ in steps)
    done = subprocess.run(
        ["bash", "-c", script],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert len(steps) > 10
    for (command, shown), printed in zip(steps, done.stdout.split("\f")[:-1], strict=True):
        pattern = ".*".join(re.escape(part.strip()) for part in shown.split("…"))
        assert re.search(pattern, printed, re.S), f"{command}\n{printed}"


@pytest.mark.parametrize("name", ENTRIES)
def test_each_command_has_an_example_that_it_accepts(name):
    words = shlex.split(ENTRIES[name].example)
    assert words[0] == name
    assert_parses(words)


def test_the_help_lists_every_command_that_has_a_module():
    modules = (ROOT / "src/trimtab/cli").glob("*.py")
    commands = {it.stem for it in modules if "\ndef command(" in it.read_text()}
    assert commands - {"refresh"} == set(ENTRIES)


def test_the_guides_use_real_commands_and_options():
    text = "".join(page.read_text() for page in (ROOT / "docs/guides").glob("*.md"))
    lines = re.findall(r"^trimtab (.+)", text, re.M)
    assert len(lines) > 20
    for line in lines:
        assert_parses(shlex.split(line, comments=True))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.M)
            slugs = [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "scripts/generate-docs"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text() == text, "run scripts/run scripts/generate-docs"


def test_the_settings_that_most_people_need_exist_and_lead_their_tables():
    tables = re.split(r"^\[", settings_template(), flags=re.M)[1:]
    leading = {it.partition("]")[0]: re.findall(r"^# (\w+) =", it, re.M) for it in tables}
    for table in dict.fromkeys(name.partition(".")[0] for name in COMMON):
        keys = [name.partition(".")[2] for name in COMMON if name.startswith(f"{table}.")]
        assert leading[table][: len(keys)] == keys
        assert list(leading).index(table) < 6
