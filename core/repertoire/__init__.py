"""Which receptor sequences are errors, contaminants or rarities: SCALE, with a rate that holds."""

from screenroom.core.repertoire.calibration import ScaleCalibration
from screenroom.core.repertoire.graph import FlashBackGraph
from screenroom.core.repertoire.screening import Screening, screen_repertoire

__all__ = ["FlashBackGraph", "ScaleCalibration", "Screening", "screen_repertoire"]
