"""The work that is waiting, read by the rules of its task system."""
