"""What agents leave behind, and how it is found and read."""
