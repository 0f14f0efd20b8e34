"""The Cells page's panels about hits and their phenotypes."""
