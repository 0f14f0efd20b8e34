"""The figures, tables and cards of the Cells page."""
