"""Turns the evidence about a session into a category and a grade between 0 and 1."""
