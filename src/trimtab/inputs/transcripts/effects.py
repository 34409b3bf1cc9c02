"""Works out a tool call's status and effects. A result that is not recognised proves nothing."""

from collections import Counter
from dataclasses import replace

from trimtab.inputs.transcripts.calls import ToolRequest
from trimtab.inputs.transcripts.part import Effects, Purpose, Status
from trimtab.inputs.transcripts.paths import project_path, within
from trimtab.inputs.transcripts.receipts import tool_succeeded
from trimtab.inputs.transcripts.results import Result, status_of
from trimtab.inputs.transcripts.shell_effects import shell_effects
from trimtab.inputs.transcripts.wording import says_denied


def appraise(
    request: ToolRequest, result: Result, cwd: str
) -> tuple[Status, Purpose, Effects | None]:
    status, purpose, effects = status_of(result, request.command), request.purpose, None
    if result.nested:
        return status, purpose, _nested_effects(result, cwd)
    if request.command:
        if result.exit_code == 0 and result.exit_codes < request.commands:
            result = replace(result, exit_code=None)  # The 0 does not cover every command.
        purpose, effects = shell_effects(request.command, result, request.folder, cwd)
    if request.edits or request.deed:
        if status == "ok" and not tool_succeeded(result, request.deed):
            status = "unconfirmed"
        deeds = (request.deed,) if request.deed and status == "ok" else ()
        edited = _edited(request, cwd)
        if effects:
            effects = replace(effects, edited=edited, deeds=effects.deeds + deeds)
        else:
            effects = Effects(edited, deeds=deeds)
    if status == "failed" and says_denied(result.output):
        purpose = "denied"
    return status, purpose, effects


def _edited(request: ToolRequest, cwd: str) -> tuple[str, ...]:
    paths = (project_path(within(request.folder, path), cwd) for path in request.edits)
    return tuple(dict.fromkeys(filter(None, paths)))


def _nested_effects(result: Result, cwd: str) -> Effects | None:
    """The combined effects of the calls that a script made.

    The calls share one output, so each may see the others' success messages. Those count once.
    """
    found: list[Effects] = []
    for request, went_well in result.nested:
        output = result.output if request.command else ""
        own = Result(output, exit_code=0 if went_well else None, confirmed=went_well)
        status, _, effects = appraise(request, own, cwd)
        if effects:
            edited = effects.edited if went_well and status == "ok" else ()
            found.append(replace(effects, written=effects.written + edited))
    doers = Counter(deed for each in found for deed in set(each.deeds))
    for each in found:
        doers |= Counter(each.deeds)
    merged = Effects(
        written=tuple(path for each in found for path in each.written),
        staged=tuple(path for each in found for path in each.staged),
        commits=tuple(commit for each in found for commit in each.commits),
        deeds=tuple(doers.elements()),
        deleted=tuple(path for each in found for path in each.deleted),
    )
    return merged if found else None
