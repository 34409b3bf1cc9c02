"""Runs a command-line judge in an empty folder with a time limit, and classifies its failures."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from trimtab.grading.judge.faults import JudgeError, SetupError
from trimtab.grading.judge.program_call import ProgramCall
from trimtab.grading.judge.programs import PROGRAMS, ProgramError
from trimtab.grading.judge.replies import MAX_REPLY_BYTES, Reply, tidy
from trimtab.grading.judge.rubric import Prompt
from trimtab.inputs.names import JUDGE_FOLDER
from trimtab.settings.judge import JudgeSettings

_POLL_SECONDS = 0.1
_LINES_SHOWN = 3
_MAX_QUERY_BYTES = 64 << 20
# Variables to hide from the judge. An agent's hook may have started this run, and the judge is not
# part of that agent's session.
_OF_THE_CALLER = ("CLAUDECODE", "TRIMTAB_CLAIM")
_UNKNOWN_OPTION = re.compile(r"(?i)unknown option\W+?([\w-]+)")
_WARNING = re.compile(r"(?i)warning:")
_FAILURE_OF_WORDS = {
    "rejected": r"(prompt|input) is too long|context (length|window)",
    "quota": r"quota|credit balance|(usage|hour|weekly) limit|hit your .{0,20}limit|extra usage",
    "rate_limited": r"rate.?limit|too many requests|\b429\b",
    "unauthorized": r"\b(log|logged|sign)[ -]?(in|out)\b|(api.|no )key|unauthori|authent|\b401\b",
    "not_found": r"(unknown|no such|unexpected) (model|option|argument)|model.*not (found|exist)",
    "unreachable": r"overloaded|connection (error|refused)|to connect|sending request|\b5(03|29)\b",
}


class _Ended(NamedTuple):
    status: int
    output: str
    errors: str


class ProgramClient:
    """A client for a command-line judge. It is safe to share between threads."""

    def __init__(self, settings: JudgeSettings, workspace: Path) -> None:
        self._settings, self._program = settings, PROGRAMS[settings.provider]
        self._refused: frozenset[str] = frozenset()
        name, *words = settings.command or (self._program.name,)
        # The program runs in a temporary folder, so make workspace-relative paths absolute.
        found = shutil.which(_located(name, workspace) if os.path.dirname(name) else name)
        if found is None:
            raise SetupError(f"`{name}` was not found. Install it, or set `judge.command` to it.")
        words = [_located(word, workspace).replace("{model}", settings.model) for word in words]
        self._command = [os.path.abspath(found), *words]
        with ExitStack() as stack:
            files = Path(stack.enter_context(_scratch_folder()))
            self._isolation = stack.enter_context(
                self._program.isolate(self._command, files, self._query)
            )
            self.close = stack.pop_all().close

    def ask(self, prompt: Prompt) -> Reply:
        """Return the reply, or raise JudgeError. Retry without an option the program lacks."""
        while True:
            refused = self._refused
            with _scratch_folder() as files:
                call = ProgramCall(prompt, self._settings, Path(files), refused)
                ended = self._call(call)
            unknown = set(_UNKNOWN_OPTION.findall(ended.errors)) & set(self._program.optional)
            if not ended.status or unknown <= refused:
                return self._read(ended, call)
            self._refused |= unknown

    def _call(self, call: ProgramCall) -> _Ended:
        call.schema_file.write_text(json.dumps(call.prompt.schema))
        call.rubric_file.write_text(call.prompt.system, "utf-8")
        command = [
            *(word.replace("{schema}", str(call.schema_file)) for word in self._command),
            *self._isolation.arguments,
            *self._program.arguments(call),
        ]
        text, environment = self._program.text(call), self._isolation.environment
        ended = self._run(command, environment, call.files, text, MAX_REPLY_BYTES)
        if call.reply_file.exists():
            return ended._replace(output=call.reply_file.read_text("utf-8", "replace"))
        return ended

    def _query(self, command: Sequence[str], environment: Mapping[str, str]) -> str:
        with _scratch_folder() as files:
            ended = self._run(command, environment, Path(files), "", _MAX_QUERY_BYTES)
        if ended.status:
            raise self._failure(ended, "")
        return ended.output

    def _run(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        files: Path,
        text: str,
        max_bytes: int,
    ) -> _Ended:
        """Run the command with `text` as its input.

        It uses files and not pipes, so that neither a full pipe nor a stray child can block it.
        """
        given, output, errors, folder = (files / n for n in ("prompt", "output", "errors", "empty"))
        folder.mkdir()
        given.write_text(text, "utf-8")
        kept = {name: value for name, value in os.environ.items() if name not in _OF_THE_CALLER}
        with given.open("rb") as stdin, output.open("wb") as stdout, errors.open("wb") as stderr:
            try:
                process = subprocess.Popen(
                    command,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=folder,
                    env={**kept, **environment, "PWD": str(folder), "TRIMTAB_JUDGING": "1"},
                    start_new_session=True,
                )
            except OSError as error:
                raise JudgeError(
                    "not_found", f"It cannot be started: {tidy(str(error))}"
                ) from error
        status = self._wait(process, files, max_bytes)
        return _Ended(status, *(file.read_text("utf-8", "replace") for file in (output, errors)))

    def _wait(self, process: subprocess.Popen[bytes], files: Path, max_bytes: int) -> int:
        deadline = time.monotonic() + self._settings.timeout_seconds
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
                if any(file.stat().st_size > max_bytes for file in files.iterdir()):
                    raise JudgeError("unparseable", "The reply is far too long for a verdict")
                if process.returncode is not None:
                    return process.returncode
                if time.monotonic() > deadline:
                    raise JudgeError("timeout", f"No reply in {self._settings.timeout_seconds:g} s")
        finally:
            with suppress(OSError, AttributeError):  # It has ended, or this is Windows.
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()

    def _read(self, ended: _Ended, call: ProgramCall) -> Reply:
        sent = f"{call.prompt.system}\n{self._program.text(call)}"
        try:
            reply = self._program.read(ended.output)
        except ProgramError as error:
            raise self._failure(ended._replace(output=str(error)), sent) from error
        failure = self._failure(ended._replace(output=reply.text), sent)
        # Some programs print an error in place of a reply, and exit with 0.
        complained = "{" not in reply.text and failure.failure != "program_failed"
        if ended.status or not reply.text.strip() or complained:
            raise failure
        return reply

    def _failure(self, ended: _Ended, sent: str) -> JudgeError:
        # Ignore lines that echo the prompt, since a session may itself mention quotas or logins.
        echoed = set(sent.splitlines())

        def last_lines(text: str) -> list[str]:
            lines = (s for s in text.splitlines() if s.strip() and s not in echoed)
            return [line for line in lines if not _WARNING.match(line)][-_LINES_SHOWN:]

        said = " ".join([*last_lines(ended.errors), *last_lines(ended.output)])
        failure = next(
            (name for name, words in _FAILURE_OF_WORDS.items() if re.search(words, said, re.I)),
            "program_failed",
        )
        name = os.path.basename(self._command[0])
        return JudgeError(
            failure, f"`{name}` exited with {ended.status}: {tidy(said) or 'no reply'}"
        )


def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix=JUDGE_FOLDER, ignore_cleanup_errors=True)


def _located(word: str, workspace: Path) -> str:
    path = os.path.join(workspace, os.path.expanduser(word))
    return path if os.path.isfile(path) else word
