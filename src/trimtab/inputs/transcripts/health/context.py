"""Context health: compactions that cut into work, and how full the window became."""

import re
from collections.abc import Iterable, Mapping, Sequence

from trimtab.inputs.transcripts.part import ContextPeak, Step

STEPS_BEFORE = 10
STEPS_AFTER = 5

_CLAUDE_LONG_WINDOW = 1_000_000
# Context window sizes. For an unlisted model, no pressure (share of the window used) is guessed.
_KNOWN_WINDOWS = {
    r"claude-(?:3|(?:opus|sonnet|haiku)-4(?:[.-][015])?(?![.-]?\d{1,2}\b))": 200_000,
    r"gemini-(?:2\.[05]|3(?:\.\d)?)-(?:pro|flash)": 1_048_576,
    r"gpt-5(?:\.[12])?(?:-codex|-mini|-nano|$)": 272_000,
    r"gpt-4\.1": 1_047_576,
    r"gpt-4o": 128_000,
}


def count_mid_task(steps: Sequence[Step]) -> int:
    """Count the compactions within a turn after which the agent kept using one of its tools."""
    return sum(
        bool(
            _tools_in_turn(reversed(steps[max(index - STEPS_BEFORE, 0) : index]))
            & _tools_in_turn(steps[index + 1 : index + 1 + STEPS_AFTER])
        )
        for index, step in enumerate(steps)
        if step.kind == "compaction"
    )


def _tools_in_turn(steps: Iterable[Step]) -> set[str]:
    tools = set()
    for step in steps:
        if step.kind == "prompt":
            break
        if step.kind == "call":
            tools.add(step.tool)
    return tools


def max_pressure(peaks: Iterable[ContextPeak], configured: Mapping[str, int]) -> float | None:
    shares = [peak.tokens / window for peak in peaks if (window := _window(peak, configured))]
    return round(max(shares), 4) if shares else None


def _window(peak: ContextPeak, configured: Mapping[str, int]) -> int | None:
    if peak.window:
        return peak.window
    model = (peak.model or "").lower()
    if names := [name for name in configured if name.lower() in model]:
        return configured[max(names, key=len)]
    usual = next((size for name, size in _KNOWN_WINDOWS.items() if re.search(name, model)), None)
    if "claude" in model and 200_000 < peak.tokens <= _CLAUDE_LONG_WINDOW:
        return _CLAUDE_LONG_WINDOW  # The usual window could not have held this many tokens.
    return usual if usual and peak.tokens <= usual else None
