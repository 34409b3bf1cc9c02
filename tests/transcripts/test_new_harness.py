import json
import subprocess
import sys
from pathlib import Path

from tests.transcripts.builders import save

ROOT = Path(__file__).parents[2]

# The list is read at import, so the harness is registered in a new process.
REGISTER_AND_READ = r"""
from trimtab.inputs.harnesses import HARNESSES, Harness

HARNESSES.append(
    Harness(
        "otter",
        readers=("tests.transcripts.otter:OtterReader",),
        folders=lambda env: [env.folder("OTTER_HOME", ".otter") / "logs"],
        sidecars=("index.json",),
        companions=lambda path: [f"{path}.notes"],
        tools={"shell": "dive", "edit": "carve"},
        scratch_folders=(".otter/plans",),
        commit_mark=r"<otter@example\.com>",
    )
)

import json, sys
from trimtab.inputs.git.marks import read_marks
from trimtab.inputs.transcripts.combine import combine
from trimtab.inputs.transcripts.locations import companions, harness_folders, is_candidate
from trimtab.inputs.transcripts.parse import read_transcript

files = [file for folder in harness_folders({"HOME": sys.argv[1]}) for file in folder.glob("*")]
[log] = [file for file in files if is_candidate(str(file))]
[session] = combine(read_transcript(log).parts)
print(json.dumps({
    "harness": session.harness,
    "files": session.evidence.files,
    "commits": [commit.subject for commit in session.evidence.commits],
    "companions": companions(log.name),
    "author": read_marks("Otter <otter@example.com>", "Mend the dam").harness,
}))
"""


def use(number, tool, arguments, output=""):
    return {
        "otter": "use", "time": f"2026-03-02T10:0{number}:00Z", "id": str(number), "tool": tool,
        "input": arguments, "output": output, "code": 0,
    }  # fmt: skip


def test_a_harness_takes_one_reader_and_one_registration(tmp_path):
    logs = tmp_path / ".otter/logs"
    logs.mkdir(parents=True)
    (logs / "index.json").write_text("{}")
    records = [
        {"otter": "ask", "time": "2026-03-02T10:00:00Z", "text": "Mend the dam."},
        use(1, "carve", {"path": "/home/me/.otter/plans/dam.md"}),
        use(2, "carve", {"path": "dam.py"}),
        use(3, "dive", {"command": "git commit -am 'Mend it'"}, "[main 1a2b3c4] Mend it"),
    ]
    save(logs / "one.jsonl", records)
    printed = subprocess.check_output([sys.executable, "-c", REGISTER_AND_READ, tmp_path], cwd=ROOT)
    assert json.loads(printed) == {
        "harness": "otter",
        "files": ["dam.py"],
        "commits": ["Mend it"],
        "companions": ["one.jsonl.notes"],
        "author": "otter",
    }


def test_listing_transcripts_imports_no_reader():
    probe = "import sys, trimtab.inputs.transcripts.locations; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not [name for name in loaded if "readers" in name or name in ("orjson", "pydantic")]
