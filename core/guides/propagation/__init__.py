"""The graph of cells that look alike, and the published methods that spread anchors over it."""
