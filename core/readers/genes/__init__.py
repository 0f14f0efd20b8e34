"""Gene tables and gene sets."""
