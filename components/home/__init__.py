"""The home page and the preview."""
