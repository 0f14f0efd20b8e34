"""A hit's card, and phenotypes."""
