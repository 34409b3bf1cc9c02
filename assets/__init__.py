"""The asset graph. Each asset names its place in it, and calls its stage."""
