"""The counts that health is scored from. They need no settings, so they can be stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from trimtab.inputs.transcripts.health.context import count_mid_task
from trimtab.inputs.transcripts.health.tools import churned_files, count_retries, failure_streaks
from trimtab.inputs.transcripts.part import ContextPeak, Part, Step
from trimtab.inputs.transcripts.wording import says_gave_up


@dataclass(frozen=True, slots=True)
class Signals:
    messages: int = 0
    """The main agent's prompts, calls and closing replies."""
    ending: str = "nothing"
    """The kind of the main agent's last step, or `unanswered` for a call that never returned."""
    gave_up: bool = False
    tool_calls: int = 0
    tool_failures: int = 0
    refusals: int = 0
    no_matches: int = 0
    retries: int = 0
    edit_churn: int = 0
    max_failure_streak: int = 0
    final_failure_streak: int = 0
    compactions: int = 0
    mid_task_compactions: int = 0
    peaks: tuple[ContextPeak, ...] = ()


def measure(team: Sequence[Part]) -> Signals:
    """The signals of a main agent (`team[0]`) and its sub-agents.

    Tool calls and compactions are counted for all. The rest describes the main agent only.
    """
    lead = team[0]
    calls = [[step for step in agent.steps if step.kind == "call"] for agent in team]
    statuses = [call.status for own in calls for call in own]
    streaks = [failure_streaks(own) for own in calls]
    return Signals(
        messages=sum(step.kind != "compaction" for step in lead.steps),
        ending=_ending(lead.steps),
        gave_up=says_gave_up(lead.last_message),
        tool_calls=len(statuses),
        tool_failures=statuses.count("failed"),
        refusals=statuses.count("refused"),
        no_matches=statuses.count("no_match"),
        retries=sum(map(count_retries, calls)),
        edit_churn=len({path for agent in team for path in churned_files(agent.steps)}),
        max_failure_streak=max(longest for longest, _ in streaks),
        final_failure_streak=streaks[0][1],
        compactions=sum(step.kind == "compaction" for agent in team for step in agent.steps),
        mid_task_compactions=sum(count_mid_task(agent.steps) for agent in team),
        peaks=lead.peaks,
    )


def _ending(steps: Sequence[Step]) -> str:
    last = next((step for step in reversed(steps) if step.kind != "compaction"), None)
    if last is None:
        return "nothing"
    if last.status == "refused":
        return "interrupt"
    if last.purpose == "control":  # A call such as `complete` ends a turn as a reply does.
        return "reply"
    return "unanswered" if last.status == "unanswered" else last.kind
