"""Gathers transcripts, records, journal entries and commits into sessions."""
