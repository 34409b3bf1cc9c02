"""Assigns a category to a session or a task, by rules and by a model trained on the workspace."""
