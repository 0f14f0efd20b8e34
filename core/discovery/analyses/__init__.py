"""The questions asked of a map, a module each."""
