"""The Cells page's galleries, and the route that serves their tiles."""
