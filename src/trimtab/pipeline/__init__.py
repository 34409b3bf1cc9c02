"""The stages, what they share, and the gate that their result must pass to be published."""
