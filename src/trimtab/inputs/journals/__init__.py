"""Markdown journals, read into one entry for each session."""
