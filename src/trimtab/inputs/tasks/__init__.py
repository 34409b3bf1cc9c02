"""Reads a workspace's tasks, following the rules of the task system that each comes from."""
