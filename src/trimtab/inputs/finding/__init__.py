"""Finds the journals and tasks of a workspace that has not said where they are."""
