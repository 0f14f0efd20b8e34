"""A table in any file format."""
