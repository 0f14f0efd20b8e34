"""The Discovery page."""
