"""Transcripts of every harness, read into signals and evidence."""
