"""One reader for each transcript format. `HARNESSES` in `inputs/harnesses.py` lists them."""
