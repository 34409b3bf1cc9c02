"""Reads the logs of each harness (an agent program, such as Codex) into counts and evidence."""
