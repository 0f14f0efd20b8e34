"""Sequencing errors, and reads that strayed from another sample."""
