"""Reads git as an input: the commits, and which session made each."""
