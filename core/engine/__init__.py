"""Tasks, runs and settings, and the workers and cache that compute them."""
