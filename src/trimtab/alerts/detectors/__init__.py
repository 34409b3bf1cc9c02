"""Detectors, which find the group of sessions in which a measure changed, and when it began."""
