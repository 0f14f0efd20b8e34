"""Checks on a screen and on its calls."""
