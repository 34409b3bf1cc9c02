"""Git as an input: the commits, and whose they are."""
