"""Finds what keeps going wrong. Each kind of problem has a file."""
