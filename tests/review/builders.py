"""A small fleet whose deploys keep being refused, and a stand-in for the model."""

import json
import sys

from tests.git.builders import AGENT, Repo, at

REFUSED = "the staging gate turned back the tide service"
CERTIFICATE = "The harbour certificate has to be renewed by somebody before spring"
WORK = (
    ("Parse tide tables", "Wrote a parser for the published tide tables."),
    ("Cache forecasts", f"Stored each forecast on disk. In run 2 {REFUSED}."),
    ("Draw charts", f"Plotted water heights as an SVG curve. {CERTIFICATE}."),
    ("Mail warnings", f"Sent flood notices to subscribers. In run 4 {REFUSED}."),
    ("Convert units", f"Added feet beside metres. In run 5 {REFUSED}."),
)
PROGRAM = """
import pathlib, sys
folder = pathlib.Path(__file__).parent
(folder / f"prompt-{len(list(folder.glob('prompt-*'))):03}").write_text(sys.stdin.read())
reply = (folder / "reply").read_text()
sys.exit(reply.removeprefix("fail: ")) if reply.startswith("fail: ") else print(reply)
"""


def problem(title="Releases never get past staging", quote=f"In run 4 {REFUSED}", **fields):
    item = {"title": title, "fix": "Let the service through.", "needs": "owner", "quotes": [quote]}
    return item | fields


def work(title="Renew the harbour certificate", quote=CERTIFICATE, **fields):
    return {"title": title, "needs": "agent", "quotes": [quote]} | fields


class Harbour:
    def __init__(self, fleet):
        self.fleet, self.repo = fleet, Repo(fleet.root)
        self.model = fleet.root.with_name("model")
        self.model.mkdir()
        (self.model / "model.py").write_text(PROGRAM)
        self.answer()
        self.repo.git("init", "-qb", "main")
        self.sessions = 0
        for day, (title, text) in enumerate(WORK):
            self.session(day, title, text)
        self.configure()

    def configure(self, text="", trust=True):
        """The judge may score no session, so every call is a review."""
        command = json.dumps([sys.executable, str(self.model / "model.py")])
        judge = f'[judge]\nprovider = "command"\ncommand = {command}\nmax_per_run = 0\n'
        self.fleet.write("trimtab.toml", judge + text)
        if trust:
            self.fleet.cli("trust", "--yes")

    def session(self, day, title, text, files=None):
        self.sessions += 1
        page = {self.page(day): f"# {title}\n\n{text}\n"}
        code = {f"src/part{self.sessions}.py": f"def part():\n    return {title!r}\n"}
        return self.repo.commit(day * 1440, title, page | code | (files or {}), AGENT)

    def page(self, day):
        return f"journal/{at(day * 1440):%Y-%m-%d}.md"

    def run(self, day=6, *options):
        return self.fleet.cli("run", "--as-of", at(day * 1440).isoformat(), *options).output

    def answer(self, text=None, **sections):
        reply = {"problems": [], "open_work": [], "done": []} | sections
        (self.model / "reply").write_text(json.dumps(reply) if text is None else text)

    def review(self, **sections):
        if not self.fleet.state.status.exists():
            self.run()
        self.answer(**sections)
        return self.fleet.json("review")

    def brief(self):
        return self.fleet.json("review", "--dry-run")["brief"]

    @property
    def prompts(self):
        return [file.read_text() for file in sorted(self.model.glob("prompt-*"))]

    def problems(self, *options):
        """Those that a model found."""
        return [it for it in self.fleet.json("problems", *options) if it["found_by"] == "model"]

    def tasks(self):
        return {task["title"]: task for task in self.fleet.json("tasks")}
