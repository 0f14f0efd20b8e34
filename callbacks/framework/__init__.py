"""What every page runs on: drawing, wiring, routes and the guard."""
