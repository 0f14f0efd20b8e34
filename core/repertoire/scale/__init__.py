"""SCALE scores, and the clean sequences that give them a false-positive rate."""
