"""A finished run as files."""
