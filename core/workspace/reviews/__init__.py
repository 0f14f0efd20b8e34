"""Reviews: what a meeting decided, and on which data and settings."""
