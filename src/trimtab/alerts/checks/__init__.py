"""The warning checks, as data. Each module lists its own in `CHECKS`."""
