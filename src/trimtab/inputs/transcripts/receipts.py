"""Decides from its output whether an edit or a deed succeeded.

A *deed* is an action on a forge (such as GitHub) or a registry, such as opening a pull request. A
*receipt* is output that proves it, such as the new pull request's URL.
"""

import re

from trimtab.inputs.transcripts.part import Deed
from trimtab.inputs.transcripts.results import Result, edges, shows_trouble
from trimtab.inputs.transcripts.shell import Command

# A receipt is printed once for each deed, so it counts even if a later command fails.
_RECEIPTS: dict[Deed, re.Pattern[str]] = {
    "prs_opened": re.compile(r"^`?https://\S{1,300}/(?:pull|merge_requests)/\d+`?$"),
    "prs_merged": re.compile(r"(?i)✓ (?:\w+ and )?merged pull request"),
    "issues_closed": re.compile(r"✓ Closed issue"),
}
# Looser signs of success, which other commands print too.
_SIGNS: dict[Deed, re.Pattern[str]] = {
    "prs_opened": re.compile(r"/(?:pulls?|merge_requests)/\d"),
    "prs_merged": re.compile(r"(?i)(?<!not )\bmerged\b"),
    "issues_closed": re.compile(r"(?i)(?<!not )\bclosed\b"),
    "interactions": re.compile(
        r"/(?:issues|pull|merge_requests)/\d|✓ (?:Approved|Reviewed|Requested changes)"
    ),
    "published": re.compile(
        r"(?im)/releases/|^\+ \S{1,200}@\d|https://(?:test\.)?pypi\.org/project/"
        r"|(?<!not )\b(?:published|deployed|deploy is live)\b"
    ),
}
_API_REPLY = re.compile(r'(?m)"(?:id|html_url|sha)": ?["\d]|^"?(?:\d+|true|https://\S+?)"?$')
_REFUSAL = re.compile(
    r"(?i)\bgraphql:|\bhttp [45]\d\d|\bfailed to \w|\b(?:create|merge|publish) failed"
    r"|not mergeable|could not (?:resolve|find|determine)|no pull requests found|gh auth login"
    r"|unknown (?:flag|command)|\baborted:|\bcannot publish|\bE(?:OTP|40[13]|NEEDAUTH)\b"
)
_DONE_BEFORE = ("already exists", "is already closed", "was already merged")
_SILENT_IN_A_SCRIPT = ("gh pr merge", "gh pr review")
_EDIT_MADE = re.compile(
    r"(?i)(?<!not )(?<!not be )\b(?:success(?:fully)?|updated|created|wrote|written|saved|applied"
    r"|edited|modified)\b"
)
_EDIT_NOT_MADE = re.compile(r"(?i)\W*(?:error|failed|could not|no changes? (?:made|to apply))\b")


def tool_succeeded(result: Result, deed: Deed | None) -> bool:
    """Whether an edit tool or forge tool succeeded, going by the harness, or else by its output."""
    opening = result.output[:300]
    if result.running or _EDIT_NOT_MADE.match(opening):
        return False
    if result.confirmed or result.exit_code == 0:
        return True
    if deed:
        return shows_receipt(deed, result.output, is_api=True)
    first_line = opening.strip().partition("\n")[0]
    return bool(_EDIT_MADE.search(first_line)) and not shows_trouble(first_line)


def shows_receipt(deed: Deed, output: str, *, is_api: bool) -> bool:
    text = edges(output)
    has_sign = _SIGNS[deed].search(text) or (is_api and _API_REPLY.search(text))
    return bool(has_sign) and not (shows_trouble(text) or _REFUSAL.search(text))


def count_proven(deed: Deed, succeeded: bool, output: str, so_far: int) -> int:
    text = edges(output)
    if any(phrase in text for phrase in _DONE_BEFORE):
        return 0
    # A loop runs one command many times, and prints a receipt for each.
    if deed in _RECEIPTS and (found := set(filter(_RECEIPTS[deed].search, text.splitlines()))):
        return max(len(found) - so_far, 0)
    return int(succeeded)


def kept_silent(command: Command, output: str, *, shares_output: bool) -> bool:
    """Whether the lack of an error message shows that a command with no exit code succeeded.

    `shares_output` means that other commands printed to the same output.
    """
    text = edges(output)
    if shows_trouble(text) or _REFUSAL.search(text):
        return False
    # These programs always print an error when they fail, so silence is proof unless errors are
    # hidden.
    prints_nothing = command.verb(2) in _SILENT_IN_A_SCRIPT or bool(command.targets)
    return not command.hides_errors and (not text.strip() or (prints_nothing and shares_output))
