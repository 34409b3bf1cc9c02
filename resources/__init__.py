"""The Dagster resources that assets use, such as the workspace, warehouse, judge and GitHub."""
