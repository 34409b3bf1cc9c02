from datetime import UTC, datetime
from types import SimpleNamespace

from trimtab.grading.judge.content_key import content_key
from trimtab.grading.judge.digest import Context, make_digest
from trimtab.grading.judge.judging import judge_sessions
from trimtab.grading.judge.verdicts import read_verdicts
from trimtab.grading.session_inputs import SessionInputs
from trimtab.inputs.journals.entry import Entry, Section
from trimtab.resources.model import ModelResource
from trimtab.settings import Settings
from trimtab.settings.grading import GradingSettings
from trimtab.settings.judge import JudgeSettings

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)


def joined(title="Fix the sync", text="Mended the retry loop.", **fields):
    entry = Entry(title=title, sections=(Section("body", text),) if text else ())
    return SessionInputs("id", NOW, GradingSettings(), **{"journal": entry} | fields)


def digest(title="Fix the sync", category="code", text="Mended the retry loop."):
    session = joined(title, text)
    return make_digest(session, content_key(session), category, Context())


def digests(count):
    return [digest(f"Session {number}") for number in range(count)]


class Judge:
    """A workspace whose judge is the loopback server."""

    def __init__(self, server, state, provider):
        self.server, self.state = server, state
        self.options = {"provider": provider, "model": "stand-in", "base_url": server.url}

    def answers(self, *answers):
        """Give these in turn, and then the last one for ever."""
        queue = list(answers)
        self.server.respond = lambda request: queue.pop(0) if len(queue) > 1 else queue[0]

    def run(self, sessions, now=NOW, **options):
        self.options |= options
        return self.run_with(Settings(judge=self.options), sessions, now)

    def run_with(self, settings, sessions, now=NOW):
        workspace = SimpleNamespace(settings=settings, root=self.state.root.parent)
        connect = ModelResource(workspace=workspace).connect
        return judge_sessions(sessions, connect, settings, self.state, now)

    @property
    def verdicts(self):
        return list(read_verdicts(self.state, JudgeSettings(**self.options)).values())

    @property
    def titles_sent(self):
        return [request.session["title"] for request in self.server.requests]
