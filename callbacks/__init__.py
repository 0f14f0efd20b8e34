"""Wiring: controls, then the core, then components."""
