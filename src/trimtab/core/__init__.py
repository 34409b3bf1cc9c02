"""What every layer shares: a session, its evidence, the taxonomy, errors, text and time."""
