"""What kind of work a session or a task is: rules first, then a model for each workspace."""
