"""Separates the lines that a session wrote from the other lines that its commits changed."""
