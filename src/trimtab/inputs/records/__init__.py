"""Session records, as gptme-sessions and home-made runners write them."""
