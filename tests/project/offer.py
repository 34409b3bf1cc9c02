"""Lists all that docs/reference/state.md calls public, one line for each name.

`python -m tests.project.offer FOLDER` prints it. Each release's list is kept beside this file.
"""

import inspect
import json
import re
import sys
from pathlib import Path
from unittest import mock

import click
import duckdb
from pydantic import BaseModel

import trimtab
from tests.fleet import AS_OF, FIX, SCAN, Fleet, free_port, journal, record, script
from trimtab import recommendation
from trimtab.cli import main
from trimtab.last_run import Request  # The path that the docs promise.
from trimtab.orchestration import definitions
from trimtab.settings import Settings
from trimtab.state import StateDir

KEYED_BY_DATA = {
    "categories", "counts", "failures", "repositories", "penalties", "grade_parts", "subject",
    "recorded_parts", "unknown_events", "labelled", "ungraded", "terms", "estimates", "skipped",
}  # fmt: skip
VARIABLE = re.compile(r'"(TRIMTAB_\w+|[A-Z_]+_(?:HOME|DIR|DB|API_KEY))"')


def offer(folder):
    fleet = Fleet(folder / "agent")
    return {*commands(), *settings(), *variables(), *python(), *dagster(fleet), *outputs(fleet)}


def commands():
    context = click.Context(main)
    named = {name: main.get_command(context, name) for name in main.list_commands(context)}
    for name, command in {"trimtab": main, **named}.items():
        if command.hidden:
            continue
        yield f"command {name}"
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        for position, argument in enumerate(arguments):
            yield f"argument {name} {position}" + "..." * (argument.nargs < 0)
        for option in (each for each in command.params if isinstance(each, click.Option)):
            for spelling in option.opts:
                start = f"option {name} {spelling}"
                yield start + " VALUE" * (not option.is_flag)
                yield from [f"{start} repeats"] * option.multiple
                yield from (f"{start}={choice}" for choice in getattr(option.type, "choices", ()))
                yield from [f"{start} from {option.envvar}"] * bool(option.envvar)


def settings(model=Settings, prefix=""):
    for name, field in model.model_fields.items():
        yield f"setting {prefix}{name}"
        if isinstance(field.default, BaseModel):
            yield from settings(type(field.default), f"{prefix}{name}.")


def variables():
    yield "variable {env_prefix}TABLE{env_nested_delimiter}KEY".format(**Settings.model_config)
    package = Path(trimtab.__file__).parent
    for file in (*package.rglob("*.py"), *Path(definitions.__file__).parent.glob("*.py")):
        yield from (f"variable {name}" for name in VARIABLE.findall(file.read_text()))


def python():
    assert callable(definitions.defs)
    for function in (definitions.build_definitions, Request, StateDir):
        parameters = inspect.signature(function).parameters.values()
        for position, each in enumerate(parameters):
            if each.default is each.empty:
                yield f"python {function.__qualname__}({position}: {each.name})"
    for name, model in vars(recommendation).items():
        if inspect.isclass(model) and model.__module__ == recommendation.__name__:
            yield f"python recommendation.{name}"
            for field, schema in model.model_json_schema().get("properties", {}).items():
                yield f"python recommendation.{name}.{field}"
                if "enum" in schema:  # One line, since an enumeration may not grow either.
                    yield f"enumeration {name}.{field} {'|'.join(sorted(map(str, schema['enum'])))}"


def dagster(fleet):
    built = definitions.build_definitions(Request(fleet.root, fleet.state, {}))
    graph = built.resolve_asset_graph()
    yield from (f"asset {key.to_user_string()}" for key in graph.get_all_asset_keys())
    yield from (f"check {key.to_user_string()}" for key in graph.asset_check_keys)
    for kind in ("job", "sensor", "schedule"):
        yield from (f"{kind} {each.name}" for each in getattr(built, f"{kind}s"))


def outputs(fleet):
    """The fields that really come out, for a fleet with an alert, a skipped line and a hold."""

    def printed(*arguments, expect=0):
        name = " ".join(a for n, a in enumerate(map(str, arguments)) if n == 0 or a[:2] == "--")
        return fields(f"json {name}: ", fleet.json(*arguments, expect=expect))

    def stored():
        for file in (fleet.state.recommendation, fleet.state.status):
            yield from fields(f"file {file.name}: ", json.loads(file.read_text()))

    page = fleet.write("journal/2026-03-02.md", journal())
    log = fleet.transcript(script("fix", FIX, 70))
    fleet.transcript(script("scan", SCAN, 75))
    fleet.append(*(record(n + 80, grade=7 if n > 24 else 0.7) for n in range(30)), "not json")
    yield from printed("init", "--hook", "all")
    fleet.configure()
    yield from (line for line in printed("run", "--as-of", AS_OF) if line.count(".") < 2)
    yield from stored()
    with duckdb.connect() as connection:
        table = connection.read_parquet(str(fleet.state.snapshot))
        yield from (f"column {n} {t}" for n, t in zip(table.columns, table.types, strict=True))
    labels = fleet.write("labels.csv", "id,category\nfix,code\nnobody,code\n")
    for arguments in (
        ["next", "--as-of", AS_OF, "--claim", "one"],
        ["next", "--release", "one"],
        ["next", "--hook"],
        ["heartbeat"],
        ["sessions"],
        ["sessions", "--export", fleet.root / "all.csv"],
        ["stats"],
        ["explain", "s109"],
        ["health"],
        ["health", "fix", log],
        ["classify", page],
        ["label", "--review"],
        ["label", "--from", labels],
        ["checks"],
        ["checks", "--accept", fleet.published["alerts"][0]["check"]],
        ["report", "--no-open"],
    ):
        yield from printed(*arguments)
    with mock.patch("trimtab.orchestration.launch.serve"):
        yield from printed("up", "--port", free_port())
    fleet.configure("[grading]\nuse_recorded_grades = false\n")
    yield from printed("regrade")
    yield from stored()
    yield from printed("checks", expect=1)
    yield from (line for line in printed("demo") if "." not in line and "[" not in line)


def fields(path, value):
    if isinstance(value, list):
        for item in value:
            yield from fields(f"{path}[]", item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (name := path + "." * (path[-1] != " ") + key)
            if key in KEYED_BY_DATA and isinstance(item, dict):
                item = list(item.values())
            yield from fields(name, item)


if __name__ == "__main__":
    sys.stdout.write("".join(f"{line}\n" for line in sorted(offer(Path(sys.argv[1])))))
