"""Trimtab grades agent sessions, checks the grader, and steers the next session."""

__version__ = "0.5.0"
