from datetime import UTC, datetime

from trimtab.core.evidence import Commit, Evidence
from trimtab.grading.judge.digest import make_digest
from trimtab.grading.judge.judging import judge_sessions
from trimtab.grading.judge.verdicts import read_verdicts
from trimtab.settings import Settings
from trimtab.settings.judge import JudgeSettings

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)


def digest(title="Fix the sync", category="code", text="Mended the retry loop.", **evidence):
    facts = Evidence(**({"commits": (Commit("fix: retry once"),)} | evidence))
    return make_digest(title=title, category=category, sections={"work": text}, evidence=facts)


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
        return judge_sessions(sessions, Settings(judge=self.options), self.state, now)

    @property
    def verdicts(self):
        return list(read_verdicts(self.state, JudgeSettings(**self.options)).values())

    @property
    def titles_sent(self):
        return [request.session["title"] for request in self.server.requests]
