"""Tiles and galleries of cells."""
