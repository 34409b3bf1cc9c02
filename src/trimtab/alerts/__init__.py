"""The checks. They ask whether a change in grades comes from the grader or from the work."""
