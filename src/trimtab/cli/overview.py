"""What `trimtab --help` says of each command, grouped by what the user wants to do."""

from typing import NamedTuple


class Entry(NamedTuple):
    summary: str
    example: str
    """An example command line, without the leading `trimtab`."""


GROUPS = {
    "Every day": {
        "run": Entry("Read and grade the new sessions", "run -w ~/my-agent"),
        "heartbeat": Entry("Is my agent doing useful work now?", "heartbeat"),
        "digest": Entry("What did it get done this week?", "digest --since 24h"),
        "problems": Entry("What keeps going wrong?", "problems"),
        "next": Entry("What should it do next?", "next"),
        "tasks": Entry("What is open, or waits for me?", "tasks --all"),
        "changes": Entry("Did my new instructions help?", "changes --all"),
        "stats": Entry("Which agent is weakest?", "stats --by agent"),
        "search": Entry("When did it last deal with X?", "search invoice export"),
        "report": Entry("See all of this in a browser", "report"),
    },
    "Look closer": {
        "sessions": Entry("List or export sessions", "sessions --since 7d"),
        "explain": Entry("Why did a session get its grade?", "explain 7790c627"),
        "health": Entry("How smoothly did sessions run?", "health --limit 5"),
        "checks": Entry("Show the alerts, and what to do", "checks --verbose"),
        "review": Entry("Have a model look for problems", "review --judge codex"),
        "classify": Entry("Grade journals without a run", "classify journal/"),
    },
    "Correct it": {
        "rate": Entry("Give a session your own grade", "rate 7790c627 high"),
        "label": Entry("Change a session's category", "label 7790c627 code"),
        "dismiss": Entry("Remove a problem or a task", "dismiss 19556c"),
        "regrade": Entry("Apply your new grading settings", "regrade --accept"),
    },
    "Set it up": {
        "demo": Entry("Try it on made-up sessions", "demo --dir sample"),
        "init": Entry("Write settings, install hooks", "init --hook codex"),
        "trust": Entry("Consent to settings that send data", "trust"),
        "up": Entry("Keep it running, with a web UI", "up --port 3001"),
    },
    "Called by other programs": {
        "end": Entry("Record that a session has ended", "end --claim worker-1"),
        "mcp": Entry("Answer an agent's questions", "mcp"),
        "worker": Entry("Read logs for a remote Trimtab", "worker"),
    },
}
ENTRIES = {name: entry for group in GROUPS.values() for name, entry in group.items()}
