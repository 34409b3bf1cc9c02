"""The hooks that tell a session what to work on as it starts, and refresh the advice as it ends."""
