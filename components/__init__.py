"""Pure functions from results to layouts, figures and tables."""
