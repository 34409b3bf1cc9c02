"""CASCADE: from tasks, lanes, friction and the review queue to a ranked list of picks."""
