import pytest

from tests.transcripts import builders as b
from tests.transcripts.builders import Ask, Raw, Run, Say, Write, session_of
from trimtab.inputs.records.evidence import record_evidence
from trimtab.inputs.records.record import Record

SHIP = "echo x > a.py; git commit -qm Mend && gh pr create --fill && npm publish"
REPORT = "[main 1a2b3c4] Mend\n 1 file changed"


def output_of(session):
    found = session.evidence
    return len(found.files), len(found.commits), found.prs_opened, found.published


def gemini_saying(text):
    lines = b.gemini_lines(Ask("Go."), Run(SHIP))
    lines[-2]["toolCalls"][0]["result"] = [{"functionResponse": {"response": {"output": text}}}]
    return lines


def copilot_saying(text):
    lines = b.copilot(Ask("Go."), Run(SHIP))
    lines[-1]["data"]["result"]["content"] = text
    return lines


def gptme_saying(text):
    lines = b.gptme(Ask("Go."), Run(SHIP), style="tool")
    lines[-1]["content"] = text
    return lines


UNFRAMED = {
    "gemini": gemini_saying,
    "copilot": copilot_saying,
    "gptme": gptme_saying,
    "codex": lambda text: b.codex(("exec_command", {"cmd": SHIP}, text)),
    "codex script": lambda text: b.codex(
        ("exec", f'tools.exec_command({{cmd: "{SHIP}"}})', f"Script completed\nOutput:\n{text}")
    ),
    "opencode": lambda text: b.opencode(Ask("Go."), Run(SHIP, text, None)),
    "atif": lambda text: b.atif(Ask("Go."), Run(SHIP, text)),
}


@pytest.mark.parametrize("build", UNFRAMED.values(), ids=UNFRAMED)
def test_a_result_that_is_not_recognised_proves_only_what_it_has_a_receipt_for(tmp_path, build):
    assert output_of(session_of(tmp_path, build("The sandbox said no."))) == (0, 0, 0, 0)
    receipts = f"{REPORT}\nhttps://github.com/acme/shop/pull/7"
    assert output_of(session_of(tmp_path, build(receipts))) == (0, 1, 1, 0)


@pytest.mark.parametrize("build", [b.claude, b.codex, b.gptme, b.copilot, b.gemini_lines, b.pi])
def test_a_clean_exit_is_a_receipt(tmp_path, build):
    assert output_of(session_of(tmp_path, build(Ask("Go."), Run(SHIP)))) == (1, 1, 1, 1)


def test_gemini_states_no_exit_code_of_nought_and_calls_a_blocked_command_a_success(tmp_path):
    assert output_of(session_of(tmp_path, gemini_saying("Output: (empty)"))) == (1, 1, 1, 1)
    assert output_of(session_of(tmp_path, gemini_saying("Output: \nSignal: 9"))) == (0, 0, 0, 0)
    blocked = session_of(tmp_path, gemini_saying("It is a risk, and the command was blocked."))
    assert blocked.signals.tool_failures == 1


def test_a_line_that_a_hook_blocked_wrote_nothing(tmp_path):
    blocked = ("Bash", {"command": SHIP}, "PreToolUse hook: not today", True)
    assert output_of(session_of(tmp_path, b.claude(Ask("Go."), blocked))) == (0, 0, 0, 0)


@pytest.mark.parametrize(
    ("line", "output", "commits"),
    [
        ("git commit -qm Mend &", "", 0),
        ("git commit -m Mend >/dev/null 2>&1; echo done", "done", 0),
        ("if ! git diff --quiet; then git commit -qm Mend; fi", "", 0),
        ("if true; then git commit -qm Mend; fi; git log --oneline -1", "1a2b3c4 Mend", 1),
        (f"echo '{'x' * 30_000}'\ngit commit -m Mend", REPORT, 1),
        ("true\n" * 300 + "git commit -m Mend", REPORT, 1),
        ("bash <<'EOF'\ngit commit -qm Mend\nEOF", "", 1),
        ("python3 - <<'EOF'\nrun(['git', 'commit'])\nEOF", REPORT, 1),
        ("./scripts/release.sh", REPORT, 1),
        ("./scripts/test.sh", REPORT, 0),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_commit_counts_wherever_in_a_script_it_is_shown(tmp_path, line, output, commits):
    session = session_of(tmp_path, b.claude(Ask("Go."), Run(line, output)))
    assert len(session.evidence.commits) == commits


def test_an_edit_needs_its_tools_word(tmp_path):
    lines = b.gptme(Ask("Go."), Write("a.py"))
    lines[-1]["content"] = "Atomic patch aborted: no match. No files were written."
    session = session_of(tmp_path, lines)
    assert (session.evidence.files, session.signals.tool_failures) == ((), 1)
    patch = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"
    assert session_of(tmp_path, b.codex(("apply_patch", patch, "Hm."))).evidence.files == ()


@pytest.mark.parametrize(("reply", "opened"), [('{"id": 7}', 1), ("Please sign in.", 0)])
def test_a_forges_tool_needs_a_receipt_where_the_harness_has_no_flag(tmp_path, reply, opened):
    lines = b.codex(("github__create_pull_request", {"title": "x"}, reply))
    assert session_of(tmp_path, lines).evidence.prs_opened == opened


def test_one_exit_code_does_not_speak_for_a_whole_script(tmp_path):
    script = 'tools.exec_command({cmd: "ls"}); tools.exec_command({cmd: "npm publish"})'
    clean = '{"output": "", "exit_code": 0}\n'
    for printed, published in ((clean, 0), (2 * clean, 1)):
        lines = b.codex(("exec", script, f"Script completed\nOutput:\n{printed}"))
        assert session_of(tmp_path, lines).evidence.published == published


def test_opencodes_stand_in_for_an_unknown_tool_is_a_failure(tmp_path):
    export = b.opencode(Ask("Go."), Run("ls"))
    export["messages"][-1]["parts"][0]["tool"] = "invalid"
    assert session_of(tmp_path, export).signals.tool_failures == 1


@pytest.mark.parametrize(
    ("events", "outage"),
    [
        ((Ask("[Request interrupted by user]"),), "cancelled before the model's first reply"),
        ((Raw({"type": "mode"}),), "ended before the model's first reply"),
        ((Say("Ready."),), None),
    ],
)
def test_a_launch_that_never_reached_the_model_is_an_outage(tmp_path, events, outage):
    assert session_of(tmp_path, b.claude(Ask("Go."), *events)).evidence.outage == outage


def test_a_record_names_its_commits_and_a_merges_commit_is_not_one_more():
    made = ["fix: cart (4be91c2)", "commit 90d3f1a", "merge PR #7", "merge-commit (77aa001)"]
    found = record_evidence(Record.model_validate({"timestamp": b.stamp(0), "deliverables": made}))
    assert ([c.id for c in found.commits], found.prs_merged) == (["4be91c2", "90d3f1a"], 1)
