"""Neighbours, layouts and statistics that the analyses share."""
