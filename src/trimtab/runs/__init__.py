"""Around a run: its options, its lock, opening the state, and telling how it ended."""
