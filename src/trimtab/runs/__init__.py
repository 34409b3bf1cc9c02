"""The steps around a pipeline run: options, locking, opening the state and reporting the result."""
