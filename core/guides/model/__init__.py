"""The default method: each cell's probability of each guide."""
