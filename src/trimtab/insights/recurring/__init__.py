"""Finds recurring problems. Each kind has its own module, and `ranking` runs them all."""
