"""Immune receptor repertoires."""
