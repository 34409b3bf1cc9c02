"""The few ways of finding where, and since when, a measure has moved."""
