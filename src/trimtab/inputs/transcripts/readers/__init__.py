"""One reader for each format. `transcripts/reading.py` lists them."""
