"""A label for each unmeasured gene, with an honest probability."""
