"""The hooks that give a session its pick as it starts, and refresh the advice as it ends."""
