"""A cell's picture."""
