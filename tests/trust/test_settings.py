"""Nothing in a workspace runs, sends or reaches outside it until its user agrees."""

import json
import os
import subprocess
import sys
import tomllib

import pytest

from tests.fleet import FIX, Fleet, journal, script, wait_for
from tests.judge.server import JudgeServer
from trimtab.core.errors import NotTrustedError
from trimtab.inputs.permissions import trusted_settings
from trimtab.inputs.workspace import Workspace
from trimtab.request import Request
from trimtab.trust import trust_file

ASKING = {
    "a command": '[judge]\nprovider = "command"\ncommand = "./judge"',
    "an agent": '[judge]\nprovider = "codex"',
    "capitals": '[JUDGE]\nprovider = "codex"\n[Inputs]\njournals = "/notes"',
    "a model": '[judge]\nmodel = "gpt"',
    "a variable": '[judge]\napi_key_env = "SOME_SECRET"',
    "a webhook": '[alerts]\nwebhook_url = "http://127.0.0.1:1/s3cret"',
    "gh": '[selector]\nrepositories = "acme/app"',
    "workers": '[cluster]\nshared_dir = "shared"',
    "discovery": "[inputs]\ndiscover = true",
    "the home folder": '[inputs]\njournals = ["journal", "~/notes"]',
    "a parent": '[inputs]\nrecords = "state/../../records.jsonl"',
    "a pattern": '[inputs]\njournals = "../*"',
    "a link": '[inputs]\ntasks = "link/tasks"',
    "the parent of a link": '[selector]\npr_queue_file = "link/../queue.json"',
    "cases": '[grading]\nreference_cases = "/cases.toml"',
}


@pytest.fixture
def clone(tmp_path):
    """Asks only for the settings, so it is quick."""
    clone = Fleet(tmp_path / "clone")
    (tmp_path / "private").mkdir()
    (clone.root / "link").symlink_to(tmp_path / "private")
    return clone


def settings_of(clone, **options):
    return trusted_settings(Request(clone.root, clone.state, options)).settings


def is_refused(clone):
    try:
        settings_of(clone)
    except NotTrustedError:
        return True
    return False


@pytest.mark.parametrize("asks", ASKING)
def test_a_setting_is_refused_until_agreed_to_and_left_out_if_denied(clone, asks):
    plain = settings_of(clone).model_dump()
    clone.write("trimtab.toml", ASKING[asks])
    assert "trimtab trust -w" in clone.cli("run", expect=2).output

    assert "s3cret" not in clone.cli("trust", "--yes").output + trust_file(clone.root).read_text()
    assert settings_of(clone).model_dump() != plain
    clone.cli("trust", "--deny")
    assert settings_of(clone).model_dump() == plain


def test_ordinary_settings_options_and_variables_need_nothing(clone, monkeypatch):
    clone.write("trimtab.toml", '[inputs]\njournals = "notes"\n[judge]\nmax_per_day = 3\n')
    monkeypatch.setenv("TRIMTAB_JUDGE__MODEL", "mine")
    monkeypatch.setenv("TRIMTAB_INPUTS__RECORDS", '["/elsewhere.jsonl"]')
    assert settings_of(clone, transcripts=["/logs"], discover=True).judge.model == "mine"
    assert clone.json("trust")["asks"] == []
    assert not trust_file(clone.root).exists()


def test_the_file_cannot_redirect_a_judge_that_the_environment_sets(clone, monkeypatch):
    monkeypatch.setenv("TRIMTAB_JUDGE__MODEL", "mine")
    monkeypatch.setenv("TRIMTAB_JUDGE__BASE_URL", "http://127.0.0.1:1/v1")
    clone.write("trimtab.toml", '[judge]\nbase_url = ""')
    assert is_refused(clone)


def test_agreement_covers_the_settings_as_they_stood_in_that_folder(clone, tmp_path, monkeypatch):
    local = '[judge]\nmodel = "m"\nbase_url = "http://127.0.0.1:1/v1"\n'
    clone.write("trimtab.toml", local)
    clone.cli("trust", input="n\n", expect=1)
    assert is_refused(clone)
    assert "http://127.0.0.1:1/v1" in clone.cli("trust", input="y\n").output
    clone.write("trimtab.toml", f"# A comment.\n{local}max_per_run = 2\n[steering]\nwindow = 9\n")
    assert not is_refused(clone)

    other = Fleet(tmp_path / "other")
    other.write("trimtab.toml", local)
    clone.write("trimtab.toml", '[judge]\nmodel = "m"\n')
    assert is_refused(clone) and is_refused(other)
    monkeypatch.setenv("TRIMTAB_TRUST", "1")
    assert not is_refused(clone)


def test_a_reference_case_cannot_name_a_file_outside(clone):
    clone.write("trimtab-cases.toml", '[[case]]\nname = "a"\njournal = "../a.md"\nmin_grade = 0.5')
    assert is_refused(clone)
    clone.cli("trust", "--deny")
    assert Workspace.load(Request(clone.root, clone.state, {})).own_cases == []


def test_init_trusts_only_what_it_writes(clone):
    clone.write("trimtab.toml", ASKING["a webhook"])
    clone.cli("init", "--judge", "codex")
    answers = {ask["name"]: ask["answer"] for ask in clone.json("trust")["asks"]}
    assert answers == {"judge": "agreed", "alerts.webhook_url": None}

    clone.write("trimtab.toml", '[judge]\nprovider = "codex"\ncommand = "./judge"\n')
    clone.cli("init", "--judge", "codex")
    assert is_refused(clone)


@pytest.mark.parametrize("link", ["trimtab.toml", ".claude", "scripts"])
def test_init_writes_through_a_link_only_once_that_is_agreed_to(clone, tmp_path, link):
    private = tmp_path / "private"
    (clone.root / link).symlink_to(private / "file" if link == "trimtab.toml" else private)
    assert "trimtab trust" in clone.cli("init", "--hook", "all", expect=1).output
    assert not list(private.iterdir())
    clone.cli("trust", "--yes")
    clone.cli("init", "--hook", "all")
    assert list(private.iterdir())


def test_the_demo_writes_through_no_link(clone, tmp_path):
    (clone.root / "trimtab-demo").symlink_to(tmp_path / "private")
    clone.cli("demo", expect=2)
    assert not list((tmp_path / "private").iterdir())


def test_links_among_the_inputs_are_skipped_until_agreed_to(fleet, tmp_path):
    fleet.write("journal/2026-03-02-fix.md", journal())
    fleet.write("tasks/own.md", "---\nstate: todo\n---\n# Own\n")
    private = Fleet(tmp_path / "private")
    links = {
        "journal/2026-03-03.md": private.write("2026-03-03.md", journal("My diary")),
        "journal/more": private.write("notes/2026-03-04.md", journal("My notes")).parent,
        "tasks/plan.md": private.write("plan.md", "---\nstate: todo\n---\n# My plan\n"),
    }
    for link, target in links.items():
        (fleet.root / link).symlink_to(target)
    fleet.run()
    assert fleet.published["coverage"]["skipped"] == {"not_trusted": 3}
    assert (len(fleet.sessions), len(fleet.json("tasks"))) == (1, 1)
    fleet.cli("trust", "--yes")
    fleet.run()
    assert (len(fleet.sessions), len(fleet.json("tasks"))) == (3, 2)


def test_neither_a_run_nor_an_end_acts_on_new_settings_and_the_last_advice_stands(fleet, tmp_path):
    fleet.write("journal/2026-03-02-fix.md", journal())
    fleet.run()
    good, mark = fleet.published, tmp_path / "it-ran"
    with JudgeServer() as server:
        judge = f'[judge]\nprovider = "command"\ncommand = "touch {mark}"\n'
        fleet.write("trimtab.toml", f'{judge}[alerts]\nwebhook_url = "{server.url}"\n')
        fleet.cli("end")
        wait_for(lambda: "trimtab trust" in fleet.state.refresh_errors.read_text())
        assert fleet.run(expect=2).count("\n") == 1
        assert not fleet.materialise().success
        assert (mark.exists(), server.requests, fleet.published) == (False, [], good)
        assert "For the owner: `trimtab trust -w" in fleet.cli("next").output

        fleet.cli("trust", "--deny")
        fleet.run()
        assert (mark.exists(), server.requests, fleet.status["hold"]) == (False, [], None)
        fleet.cli("trust", "--yes")
        fleet.run()
        assert mark.exists()


def test_init_agrees_to_the_options_that_it_saves(fleet, tmp_path):
    fleet.transcript(script("one", FIX), tmp_path / "logs")
    fleet.run("--transcripts", tmp_path / "logs")
    fleet.cli("init")
    saved = tomllib.loads((fleet.root / "trimtab.toml").read_text())
    assert saved["inputs"]["transcripts"] == [str(tmp_path / "logs")]
    assert not is_refused(fleet)


def test_a_worker_imports_nothing_from_the_workspace(clone):
    clone.write("signal.py", "open('it-ran', 'w')")
    program = "from trimtab.core.worker_pool import WorkerPool as P; p = P(1)"
    program += "; print(p.submit(abs, -3).result()); p.close()"
    printed = subprocess.check_output([sys.executable, "-P", "-c", program], cwd=clone.root)
    assert (json.loads(printed), "it-ran" in os.listdir(clone.root)) == (3, False)
