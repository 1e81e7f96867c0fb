"""The public functions. Each reads its inputs, chooses the parts, and calls them."""
