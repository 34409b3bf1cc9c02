"""One module for each asset, named after it."""
