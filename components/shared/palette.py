"""The one palette. It follows Okabe and Ito, and Tol, so it is colour-blind safe; it suits both themes."""

BLUE = "#2680c2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PINK = "#cc79a7"
SKY = "#56b4e9"
YELLOW = "#cfc23a"
INDIGO = "#7566d0"
OLIVE = "#8a8a2e"
WINE = "#aa4499"

CATEGORIES = (BLUE, ORANGE, GREEN, RED, PINK, SKY, INDIGO, YELLOW, WINE, OLIVE)
GREY = "#8b95a3"
FAINT = "rgba(139,149,163,0.35)"  # points and edges in the background
INK = "#010203"  # stands for the text colour of the theme, which replaces it when a figure is shown

SEQUENTIAL = "Viridis"

THEMES = {
    "light": {"paper": "#ffffff", "ink": "#1c2633", "soft": "#566274", "grid": "#e9edf2"},
    "dark": {"paper": "#1a212b", "ink": "#e6ebf2", "soft": "#a3afbf", "grid": "#2a3441"},
}
