"""How a session went: its outcome, tool health and context, scored out of 100."""
