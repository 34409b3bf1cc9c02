"""From graded sessions, oldest first, to the heartbeat, lanes, weights and diversity."""
