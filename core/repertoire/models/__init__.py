"""Models of a reference repertoire, and their files."""
