"""The map of genes, its clusters, and the search for a better one."""
