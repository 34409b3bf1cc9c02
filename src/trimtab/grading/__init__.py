"""From evidence to a grade between 0 and 1."""
