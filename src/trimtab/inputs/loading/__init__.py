"""Keeps the warehouse's tables of raw inputs up to date, reading only what has changed."""
