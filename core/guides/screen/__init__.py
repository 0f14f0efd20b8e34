"""A screen's reads, wells and controls."""
