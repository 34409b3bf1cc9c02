"""What assets use to reach the world: the workspace, the warehouse, the judge and GitHub."""
