"""Keeps the warehouse's tables of categories, novelty, verdicts and grades up to date."""
