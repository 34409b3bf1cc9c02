"""What a shell line that changed nothing was for: a scan, a wait, or work."""

from trimtab.inputs.transcripts.part import Purpose
from trimtab.inputs.transcripts.shell import Command

_PURPOSES: dict[str, Purpose] = {
    "gh pr list": "survey", "gh issue list": "survey", "gh pr status": "survey",
    "gh issue status": "survey", "gh status": "survey", "gh search": "survey",
    "glab mr list": "survey", "glab issue list": "survey",
    "gh run list": "ci_list", "glab ci list": "ci_list",
    "gh pr checks": "ci_check", "gh run view": "ci_check", "glab ci status": "ci_check",
    "gh run watch": "ci_wait",
    "gh pr view": "status", "git status": "status", "git log": "status", "gptodo": "status",
    "sleep": "poll", "start-sleep": "poll",
}  # fmt: skip
_TELLING_FIRST: tuple[Purpose, ...] = (
    "ci_log", "ci_wait", "survey", "ci_check", "ci_list", "poll", "status",
)  # fmt: skip


def purpose_of(commands: list[Command]) -> Purpose:
    found = {_purpose(command) for command in commands}
    if "poll" in found and found & {"ci_check", "ci_list"}:
        found.add("ci_wait")
    return next((purpose for purpose in _TELLING_FIRST if purpose in found), "work")


def _purpose(command: Command) -> Purpose:
    purpose = (
        _PURPOSES.get(command.verb(2))
        or _PURPOSES.get(command.verb(1))
        or _PURPOSES.get(command.program, "work")
    )
    if command.program != "gh":
        return purpose
    words = " ".join(command.arguments)
    if purpose == "ci_check" and command.has("--log", "--log-failed"):
        return "ci_log"
    if purpose == "ci_check" and command.has("--watch"):
        return "ci_wait"
    if "statusCheckRollup" in words and purpose == "status":
        return "ci_check"
    if words.startswith("api "):
        if "check-runs" in words or "actions/runs" in words:
            return "ci_check"
        return "survey" if "notifications" in words else "work"
    return purpose
