"""Cells' pictures, cut from a screen's image files when they are asked for."""

from screenroom.core.images.album import cell_image
from screenroom.core.images.look import Look

__all__ = ["Look", "cell_image"]
