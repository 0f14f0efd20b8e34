"""Cells, reads and scores of a pooled screen."""
