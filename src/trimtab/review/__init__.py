"""A model's review of the workspace, checked against the workspace. Read `reviewing.py` first."""
